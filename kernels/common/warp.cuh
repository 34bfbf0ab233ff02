// Warp shuffles for values of any type.
#pragma once
#include "include/arguments.h"

template <typename T> struct Words {
    static constexpr int SIZE = (sizeof(T) + 3) / 4;
    unsigned word[SIZE] = {};

    __device__ explicit Words(const T &value) { memcpy(word, &value, sizeof value); }
};

#define SHUFFLE(name, instruction)                                                                 \
    template <typename T> __device__ inline T name(T value, int lane_operand)                      \
    {                                                                                              \
        Words<T> words(value);                                                                     \
        for (unsigned &word : words.word)                                                          \
            word = instruction(~0U, word, lane_operand);                                           \
        memcpy(&value, words.word, sizeof value);                                                  \
        return value;                                                                              \
    }
SHUFFLE(shuffle_from_lane, __shfl_sync)
SHUFFLE(shuffle_down, __shfl_down_sync)
SHUFFLE(shuffle_xor, __shfl_xor_sync)
#undef SHUFFLE

// Returns the sum over each group of lane_count adjacent lanes, in every lane of the group.
template <typename T> __device__ inline T sum_across_lanes(T sum, int lane_count)
{
    for (int distance = lane_count / 2; distance > 0; distance /= 2)
        sum = sum + shuffle_xor(sum, distance);
    return sum;
}
