// The prelude has nearly all of this. libc++ insists on its own wrapper.
#ifdef _LIBCPP_VERSION
#include_next <math.h>
#else
#include <jitney/math_extras.cuh>
#endif
