// Turns the bits of any number into an unsigned key of the same width, so that one kernel serves all types of a width.
#pragma once

#include "numbers.cuh"

template <typename Key>
struct Order {
    static constexpr Key TOP = Key(1) << (8 * sizeof(Key) - 1), ONES = Key(~Key(0));

    // For an integer, `sign` is zero and no magnitude is above `infinity`.
    Key sign, infinity, flip;

    __device__ Order(NumberType type, bool descending) {
        bool is_float = sizeof(Key) > 1 && type >= Float16;
        sign = is_float ? TOP : 0;
        infinity = !is_float ? ONES
            : Key(sizeof(Key) == 8 ? 0x7FF0000000000000 : sizeof(Key) == 4 ? 0x7F800000 : type == Float16 ? 0x7C00 : 0x7F80);
        flip = (is_float || type <= Int64 ? TOP : 0) ^ (descending ? ONES : 0);
    }

    // As .NET's CompareTo has it: NaN is below all numbers, and the two zeros are equal.
    __device__ Key for_sorting(Key bits) const {
        Key magnitude = bits & ~sign;
        return (magnitude > infinity ? TOP : magnitude != bits ? Key(0 - magnitude) : magnitude) ^ flip;
    }

    // As Math.Min and Math.Max have it: NaN comes first in both directions, and -0 is below +0.
    __device__ Key for_extremes(Key bits) const {
        Key magnitude = bits & ~sign;
        return magnitude > infinity ? 0 : (magnitude != bits ? Key(~magnitude) : magnitude) ^ flip;
    }
};
