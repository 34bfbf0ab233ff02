// Single-launch reduction kernel: each block stores a partial result, and the last block to arrive
// combines them. No block waits for another, and the order of operations does not depend on timing.
// The including file defines Arrays, CAN_REDUCE_ON_HOST and accumulate, which returns one thread's
// partial result.
#pragma once
#include "common/warp_reduce.cuh"

// Reduces `sum` across the block. The return value is valid in thread 0.
__device__ inline Accumulator combine_threads(Accumulator sum, const Scalars &scalars)
{
    constexpr int WARPS = REDUCE_THREADS / WARP_SIZE;
    __shared__ Accumulator warp_sums[WARPS];
    Accumulator sums[] = {sum};
    combine_lanes(sums, WARP_SIZE, scalars);
    if (threadIdx.x % WARP_SIZE == 0)
        warp_sums[threadIdx.x / WARP_SIZE] = *sums;
    __syncthreads();
    if (threadIdx.x < WARP_SIZE) {
        *sums = warp_sums[threadIdx.x % WARPS];
        combine_lanes(sums, WARPS, scalars);
    }
    return *sums;
}

__device__ inline bool store_partial_and_arrive(const reduce_argument &reduce,
                                                const Accumulator &sum)
{
    bool is_last = false;
    if (threadIdx.x == 0) {
        ((Accumulator *)reduce.partials)[blockIdx.x] = sum;
        is_last = arrive_at_counter(reduce.release.arrival_counter, gridDim.x);
    }
    return __syncthreads_or(is_last);
}

// Warp 0 writes thread 0's `value` to `slot`, one word per lane, so that the stores coalesce into
// one bus transaction.
template <typename T>
__device__ inline void write_result_slot(result_slot *slot, unsigned tag, const T &value)
{
    const Words<T> words(value);
    unsigned lane_word = 0;
#pragma unroll
    for (int w = 0; w < words.SIZE; ++w) {
        const unsigned word = __shfl_sync(~0U, words.word[w], 0);
        lane_word = threadIdx.x == w % WARP_SIZE ? word : lane_word;
        if ((w % WARP_SIZE == WARP_SIZE - 1 || w == words.SIZE - 1) && threadIdx.x <= w % WARP_SIZE)
            ((volatile unsigned long long *)slot)[w - w % WARP_SIZE + threadIdx.x] =
                (unsigned long long)tag << 32U | lane_word;
    }
}

extern "C" __global__ void __launch_bounds__(REDUCE_THREADS, REDUCE_BLOCKS_PER_SM)
    KERNEL(const reduce_argument reduce, const Arrays arrays, const ScalarArguments arguments)
{
    wait_for_grid_dependency();
    const Scalars scalars = load_scalars(arguments);
    Accumulator sum = accumulate(reduce, arrays, scalars);
#pragma unroll 1
    for (bool is_final_pass = gridDim.x == 1;; is_final_pass = true) {
        sum = combine_threads(sum, scalars);
        if (CAN_REDUCE_ON_HOST && reduce.reduces_on_host) {
            if (threadIdx.x < WARP_SIZE)
                write_result_slot(&reduce.result_slots[blockIdx.x], reduce.tag, sum);
            return;
        }
        if (is_final_pass)
            break;
        if (!store_partial_and_arrive(reduce, sum))
            return;
        const Accumulator *partials = (const Accumulator *)reduce.partials;
        sum = threadIdx.x < gridDim.x ? partials[threadIdx.x] : Operation::identity(scalars);
    }
    if (threadIdx.x >= WARP_SIZE)
        return;
    Result result{};
    if (threadIdx.x == 0)
        assign(result, Operation::finish(sum, scalars));
    if (reduce.result_slots)
        write_result_slot(reduce.result_slots, reduce.tag, result);
    else if (threadIdx.x == 0)
        *(Result *)reduce.result = result;
    if (threadIdx.x == 0)
        release_workspace(reduce.release, 1);
}
