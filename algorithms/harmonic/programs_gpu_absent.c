/* Stands in for programs_gpu.cu in a build without CUDA. */
#include "programs.h"

const harmonic_programs barge_harmonic_on_gpu = {0};
