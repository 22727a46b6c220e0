// Included inside a namespace that has real functions of these names, and so would hide the complex
// ones from a using-directive.
using ::jt::complex, ::jt::abs, ::jt::acos, ::jt::acosh, ::jt::arg, ::jt::asin, ::jt::asinh,
    ::jt::atan, ::jt::atanh, ::jt::conj, ::jt::cos, ::jt::cosh, ::jt::exp, ::jt::imag, ::jt::log,
    ::jt::log10, ::jt::norm, ::jt::polar, ::jt::pow, ::jt::proj, ::jt::real, ::jt::sin, ::jt::sinh,
    ::jt::sqrt, ::jt::tan, ::jt::tanh;
