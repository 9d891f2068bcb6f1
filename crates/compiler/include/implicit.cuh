// What a file that was written for nvcc may use without including anything.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// Names that CUDA has since dropped.
#define float_as_int __float_as_int
#define int_as_float __int_as_float
#define mul24 __mul24
#define umul24 __umul24
#define saturate __saturatef
