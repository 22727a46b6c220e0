// The types and macros that nvcc's own includes leave in scope, and that kernels rely on.
#pragma once

#include <jitney/constants.cuh>

typedef unsigned short ushort;
typedef unsigned uint;

// Sources written for bare NVRTC often define these themselves, and not always as Linux does.
#ifndef JT_OWN_STDINT
#include <jitney/integers.cuh>
typedef unsigned long ulong;
#endif
