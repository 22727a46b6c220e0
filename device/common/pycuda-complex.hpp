// PyCUDA's pycuda::complex<T>.
#pragma once

namespace pycuda
{
using namespace jt::complex_numbers;
}
