/* The version, and the macros that the other public headers share. */
#ifndef JITNEY_API_H
#define JITNEY_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JT_VERSION "0.1.0"

#ifdef __cplusplus
#define JT_API extern "C" __attribute__((visibility("default")))
#else
#define JT_API extern __attribute__((visibility("default")))
#endif

/* The version of the library in use, which may be newer than these headers. */
JT_API const char *jt_version(void);

#endif
