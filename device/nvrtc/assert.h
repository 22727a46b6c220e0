#include <jitney/assert.cuh>
