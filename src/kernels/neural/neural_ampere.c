/* For compute capability 8.0 and later. */
#define TENSOR(name) ampere_##name
#include "kernels/neural/tensor.h"
