// thrust::complex<T>, as jt::complex<T>. Thrust's own header needs <sstream>, so NVRTC refuses it.
#pragma once

namespace thrust
{
using namespace jt::complex_numbers;
}
