/* The programs for the CPU. They are C even in a build with CUDA, which would lose their vector instructions. */
#define PROGRAMS barge_harmonic_on_cpu
#include "programs.inc"
