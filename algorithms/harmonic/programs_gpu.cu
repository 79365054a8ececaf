/* The programs as CUDA kernels. */
#define PROGRAMS barge_harmonic_on_gpu
#include "programs.inc"
