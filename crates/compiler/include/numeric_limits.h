// <limits>, for the built-in number types.
#ifndef MOORING_NUMERIC_LIMITS_H
#define MOORING_NUMERIC_LIMITS_H

#include <float.h>
#include <limits.h>

namespace std {

template <class>
struct numeric_limits;

#define MOORING_LIMITS(T, integer, least, smallest, largest, step, endless, nan) \
    template <>                                                                  \
    struct numeric_limits<T> {                                                   \
        static constexpr bool is_integer = integer;                              \
        static constexpr bool is_signed = (least) != 0;                          \
        static constexpr bool has_infinity = !integer;                           \
        static constexpr T lowest() { return least; }                            \
        static constexpr T min() { return smallest; }                            \
        static constexpr T max() { return largest; }                             \
        static constexpr T epsilon() { return step; }                            \
        static constexpr T infinity() { return endless; }                        \
        static constexpr T quiet_NaN() { return nan; }                           \
    };
#define MOORING_INTEGER(T, least, largest) MOORING_LIMITS(T, true, least, least, largest, 0, 0, 0)

MOORING_LIMITS(float, false, -FLT_MAX, FLT_MIN, FLT_MAX, FLT_EPSILON, __INFINITY__, __NAN__)
MOORING_LIMITS(double, false, -DBL_MAX, DBL_MIN, DBL_MAX, DBL_EPSILON, __INFINITY__, __NAN__)
MOORING_INTEGER(char, CHAR_MIN, CHAR_MAX)
MOORING_INTEGER(signed char, SCHAR_MIN, SCHAR_MAX)
MOORING_INTEGER(unsigned char, 0, UCHAR_MAX)
MOORING_INTEGER(short, SHRT_MIN, SHRT_MAX)
MOORING_INTEGER(unsigned short, 0, USHRT_MAX)
MOORING_INTEGER(int, INT_MIN, INT_MAX)
MOORING_INTEGER(unsigned int, 0, UINT_MAX)
MOORING_INTEGER(long, LONG_MIN, LONG_MAX)
MOORING_INTEGER(unsigned long, 0, ULONG_MAX)
MOORING_INTEGER(long long, LLONG_MIN, LLONG_MAX)
MOORING_INTEGER(unsigned long long, 0, ULLONG_MAX)

#undef MOORING_INTEGER
#undef MOORING_LIMITS

}  // namespace std

#endif
