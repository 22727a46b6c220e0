// CuPy's complex<T>, which is Thrust's. Its functions are found through their arguments.
#pragma once

#include <thrust/complex.h>

using jt::complex;
using jt::polar;
