// The element types. Where speed allows, a kernel takes the type as an argument, which keeps the modules small.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;

// CUDA's headers for these two are slow to compile, and only conversions are needed.
struct float16 {
    u16 bits;
    float16() = default;
    __device__ explicit float16(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

struct bfloat16 {
    u16 bits;
    bfloat16() = default;
    __device__ explicit bfloat16(float value) {
        u32 word = __float_as_uint(value);
        bits = value != value ? 0x7FC0 : (word + 0x7FFF + (word >> 16 & 1)) >> 16;
    }
    __device__ operator float() const { return __uint_as_float(u32(bits) << 16); }
};

enum NumberType { Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float16, Bfloat16, Float32, Float64 };

template <typename T> constexpr bool IS_INTEGER = true;
template <> constexpr bool IS_INTEGER<float16> = false;
template <> constexpr bool IS_INTEGER<bfloat16> = false;
template <> constexpr bool IS_INTEGER<float> = false;
template <> constexpr bool IS_INTEGER<double> = false;

// Calls `use` with a value of the type.
template <typename Use>
__device__ __forceinline__ void with_type(NumberType type, Use use) {
    switch (type) {
        case Int8: return use(i8());
        case Int16: return use(i16());
        case Int32: return use(i32());
        case Int64: return use(i64());
        case Uint8: return use(u8());
        case Uint16: return use(u16());
        case Uint32: return use(u32());
        case Uint64: return use(u64());
        case Float16: return use(float16());
        case Bfloat16: return use(bfloat16());
        case Float32: return use(float());
        default: return use(double());
    }
}

// Calls `use` with an unsigned integer of 1, 2, 4 or 8 bytes.
template <typename Use>
__device__ __forceinline__ void with_word(int bytes, Use use) {
    if (bytes == 4) use(u32());
    else if (bytes == 8) use(u64());
    else if (bytes == 2) use(u16());
    else use(u8());
}

// Stores the low bytes of an integer.
__device__ __forceinline__ void store_integer(void* output, int bytes, u64 index, u64 value) {
    with_word(bytes, [&](auto word) { ((decltype(word)*)output)[index] = value; });
}

// Elements of any type, which a kernel only moves. Each is `words` words of `word_bytes`.
struct Cargo {
    int word_bytes, words;
};
