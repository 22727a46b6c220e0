// The toolkit's header where there is one. Most kernels that include it use nothing of it.
#pragma once

// #include_next does not lead from a header in memory to the folders; another spelling does.
#if __has_include(<./cuda.h>)
#include <./cuda.h>
#else
#include <stdint.h>
#include <stdlib.h>
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif
