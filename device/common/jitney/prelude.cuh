// What every source sees without an #include. Each back end supplies its own dialect.
#pragma once

#include <jitney/dialect.cuh>

#include <jitney/array.cuh>
#include <jitney/complex.cuh>
#include <jitney/describe.cuh>
#include <jitney/ragged.cuh>
