// The integer types of <stdint.h> that sources use without an #include.
#pragma once

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;

// Each must agree with headers that define them again: the C library's, or under NVRTC the
// toolkit's.
#ifdef JT_CPU
typedef long int64_t;
typedef unsigned long uint64_t;
#else
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif

typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
