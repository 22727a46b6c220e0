// Replaces the C library's assert, which would abort the host program.
#include <jitney/assert.cuh>
