// What NVRTC lacks of the dialect. This must not need the toolkit's headers.
#pragma once

#include <jitney/implicit.cuh>

namespace jt
{

constexpr int warp_size = 32;
using lane_mask = unsigned;

} // namespace jt
