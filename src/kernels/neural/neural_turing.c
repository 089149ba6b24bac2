/* For compute capability 7.5, whose tensor cores multiply smaller tiles. */
#define TENSOR(name) turing_##name
#include "kernels/neural/tensor.h"
