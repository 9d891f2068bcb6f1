// <stdint.h> and <cstdint>.
#ifndef MOORING_STDINT_H
#define MOORING_STDINT_H

#include <limits.h>

typedef signed char int8_t;
typedef unsigned char uint8_t;
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT8_C(value) value
#define UINT8_C(value) value
typedef int8_t int_least8_t, int_fast8_t;
typedef uint8_t uint_least8_t, uint_fast8_t;

typedef short int16_t;
typedef unsigned short uint16_t;
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT16_C(value) value
#define UINT16_C(value) value
typedef int16_t int_least16_t, int_fast16_t;
typedef uint16_t uint_least16_t, uint_fast16_t;

typedef int int32_t;
typedef unsigned int uint32_t;
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
typedef int32_t int_least32_t, int_fast32_t;
typedef uint32_t uint_least32_t, uint_fast32_t;

typedef long long int64_t;
typedef unsigned long long uint64_t;
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
typedef int64_t int_least64_t, int_fast64_t;
typedef uint64_t uint_least64_t, uint_fast64_t;

typedef int64_t intmax_t;
typedef uint64_t uintmax_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
#define SIZE_MAX ULLONG_MAX

namespace std {
using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t; using ::uint32_t;
using ::int64_t; using ::uint64_t; using ::intmax_t; using ::uintmax_t; using ::intptr_t; using ::uintptr_t;
}

#endif
