// Triangular solve (trsv, tbsv, tpsv) by substitution; no diagonal block is inverted. Unknowns are
// numbered by position, the order in which they are solved, so every system is lower triangular.
// Each warp owns a segment of 32 unknowns. The warp subtracts each earlier segment times the
// corresponding tile of A, solves its diagonal tile, and publishes the solution for later blocks.
//
// Blocks claim segments in the order in which they start. A block therefore waits only for blocks
// that are running or finished, which prevents deadlock at any occupancy.
#pragma once
#include "common/async_copy.cuh"
#include "common/divisor.cuh"
#include "level2/matrix_storage.cuh"

using Bits = Words<T>;
constexpr int PITCH = WARP_SIZE + 1, UNKNOWNS_PER_GROUP = sizeof(T) == 8 ? 4 : 2;
constexpr int BACKOFF_NS = 24; // polling delay per outstanding segment

struct System {
    const trsv_argument &trsv;
    const matrix_storage &a;
    int lane, warp_segment;
    int first_segment, first_full_segment; // among the tiles that this warp reads

    __device__ System(const trsv_argument &argument, int segment)
        : trsv(argument), a(argument.a), lane(threadIdx.x % WARP_SIZE), warp_segment(segment),
          first_segment(max((long long)warp_segment * WARP_SIZE - get_bandwidth(), 0LL) /
                        WARP_SIZE),
          first_full_segment(max((warp_segment + 2LL) * WARP_SIZE - 2 - get_bandwidth(), 0LL) /
                             WARP_SIZE)
    {
        if ((warp_segment + 1LL) * WARP_SIZE > a.rows)
            first_full_segment = warp_segment;
    }

    __device__ long long get_bandwidth() const { return max(a.lower_bandwidth, a.upper_bandwidth); }
    __device__ long long get_index(long long position) const
    {
        return trsv.is_backward ? a.rows - 1 - position : position;
    }

    // Conjugating x before and after the solve is equivalent to conjugating A.
    __device__ T conjugate_if_needed(T value) const { return conjugate_if(trsv.conjugated, value); }

    // Returns a mask with a bit for each unknown of `segment` that lies within the band in this
    // lane's row. The tile's other coefficients are zero, and must not be multiplied by an infinite
    // unknown.
    __device__ unsigned get_band_mask(int segment) const
    {
        return Range((long long)(warp_segment - segment) * WARP_SIZE + lane - get_bandwidth(),
                     WARP_SIZE, WARP_SIZE)
            .get_mask();
    }

    // A full tile lies entirely inside the band and the matrix, so its loads need no predicates.
    __device__ bool is_full_tile(int segment) const
    {
        return segment < warp_segment && segment >= first_full_segment;
    }

    // Sets tile[q * PITCH + p] to the coefficient of unknown q of `segment` in equation p of
    // warp_segment. A full tile of a transposed A keeps its storage order instead; see
    // load_coefficients.
    __device__ void copy_tile(T *tile, int segment) const
    {
        const long long row =
            (long long)(trsv.transposed ? segment : warp_segment) * WARP_SIZE + lane;
        const long long first = (long long)(trsv.transposed ? warp_segment : segment) * WARP_SIZE,
                        j = get_index(first);
        const T *from = get_column(a, j) + get_index(row);
        long long stride =
            trsv.is_backward ? -get_column_stride(a, j - 1) : get_column_stride(a, j);
        if (is_full_tile(segment) && a.pitch_increment == 0) {
#pragma unroll
            for (int c = 0; c < WARP_SIZE; ++c, advance_pointer(from, stride))
                cp_async(tile + c * PITCH + lane, from);
        } else if (is_full_tile(segment)) {
            int stride_32 = stride;
#pragma unroll
            for (int c = 0; c < WARP_SIZE; ++c, advance_pointer(from, stride_32),
                     stride_32 += a.pitch_increment * ELEMENT_BYTES)
                cp_async(tile + c * PITCH + lane, from);
        } else {
            const unsigned column_mask =
                (trsv.transposed ? Range(row + 1 - first,
                                         min(row + get_bandwidth() + 1, a.rows) - first, WARP_SIZE)
                                 : Range(row - get_bandwidth() - first,
                                         row < a.rows ? row - first : 0, WARP_SIZE))
                    .get_mask();
            T *to = tile + lane * (trsv.transposed ? PITCH : 1);
            const int tile_stride = trsv.transposed ? 1 : PITCH;
#pragma unroll 8
            for (int c = 0; c < WARP_SIZE;
                 ++c, advance_pointer(from, stride), stride += a.pitch_increment * ELEMENT_BYTES)
                cp_async(to + c * tile_stride, from, column_mask >> c & 1);
        }
    }

    __device__ void load_coefficients(T (&coefficients)[WARP_SIZE], const T *tile,
                                      int segment) const
    {
        if (trsv.transposed && is_full_tile(segment))
#pragma unroll
            for (int q = 0; q < WARP_SIZE; ++q)
                coefficients[q] = tile[lane * PITCH + q];
        else
#pragma unroll
            for (int q = 0; q < WARP_SIZE; ++q)
                coefficients[q] = tile[q * PITCH + lane];
    }

    // Each real component is stored atomically and is its own ready flag, so no fence is needed.
    __device__ void publish_unknown(long long position, T value) const
    {
        RealOf<T> parts[sizeof(T) / sizeof(RealOf<T>)];
        memcpy(parts, &value, sizeof value);
        volatile RealOf<T> *to = (RealOf<T> *)((T *)trsv.published + (position - trsv.start));
        for (const RealOf<T> part : parts)
            *to++ = isnan(part) ? __int_as_float(0x7fc00000) : part;
    }

    __device__ T poll_unknown(int segment) const
    {
        const long long position = (long long)segment * WARP_SIZE + lane;
        RealOf<T> parts[sizeof(T) / sizeof(RealOf<T>)];
        const volatile RealOf<T> *from =
            (RealOf<T> *)(position < trsv.start ? get_address(trsv.x, get_index(position))
                                                : (T *)trsv.published + (position - trsv.start));
        for (RealOf<T> &part : parts)
            part = *from++;
        T value;
        memcpy(&value, parts, sizeof value);
        return value;
    }

    // Polls until `segment` is published. Warps at a large `distance` (in segments) back off, to
    // reduce contention on the cache line for the warp on the critical path.
    __device__ T wait_for_unknown(int segment, T value, int distance) const
    {
        while (segment >= trsv.start / WARP_SIZE && __any_sync(~0U, is_unpublished(value))) {
            if (distance > 2 * TRSV_WARPS)
                __nanosleep(min(distance, 64) * BACKOFF_NS);
            value = poll_unknown(segment);
        }
        return value;
    }

    // Tests the high word of each real component, which holds the exponent, for the sentinel
    // 0xffffffff.
    static __device__ bool is_unpublished(T value)
    {
        const Bits bits(value);
        return bits.word[sizeof(RealOf<T>) / 4 - 1] == ~0U || bits.word[Bits::SIZE - 1] == ~0U;
    }
};

// Returns true if 1 / diagonal overflows or loses precision, although the quotient may not.
__device__ inline bool needs_division(T diagonal)
{
    const RealOf<T> limit = sizeof(RealOf<T>) == 4 ? 0x1p120 : 0x1p1016, abs1 = get_abs1(diagonal);
    return abs1 > limit || (abs1 > 0 && abs1 * limit < 1);
}

// The diagonal element of a lane's equation.
struct Diagonal {
    T value;
    Divisor divisor;
    bool is_unit;

    __device__ T divide(T dividend) const { return is_unit ? dividend : divisor.divide(dividend); }
};

__device__ inline T substitute_by_division(const T *tile, T residual, const Diagonal &diagonal,
                                           unsigned band_mask, int lane)
{
#pragma unroll 1
    for (int q = 0; q < WARP_SIZE; ++q) {
        const T unknown =
            shuffle_from_lane(residual = lane == q ? diagonal.divide(residual) : residual, q);
        if (lane > q && (band_mask >> q & 1))
            residual = multiply_add(-tile[q * PITCH + lane], unknown, residual);
    }
    return residual;
}

// The part of the diagonal tile that a group of unknowns needs: the group's own triangle and
// reciprocals, and this lane's coefficients.
struct Group {
    T reciprocals[UNKNOWNS_PER_GROUP], coefficients[UNKNOWNS_PER_GROUP],
        triangle[UNKNOWNS_PER_GROUP][UNKNOWNS_PER_GROUP];

    __device__ Group(const T *tile, const T *all_reciprocals, int first, int lane)
    {
#pragma unroll
        for (int q = 0; q < UNKNOWNS_PER_GROUP; ++q) {
            reciprocals[q] = all_reciprocals[first + q];
            coefficients[q] = tile[(first + q) * PITCH + lane];
#pragma unroll
            for (int p = q + 1; p < UNKNOWNS_PER_GROUP; ++p)
                triangle[q][p] = tile[(first + q) * PITCH + first + p];
        }
    }
};

// Shuffles dominate the critical path, so each group of unknowns is broadcast in one round and
// every lane solves the group redundantly, while the next group is prefetched. Returns this lane's
// residual before the division by its diagonal element.
__device__ inline T eliminate_by_reciprocals(const T *tile, T residual, const T *reciprocals,
                                             int lane)
{
    Group next(tile, reciprocals, 0, lane);
#pragma unroll
    for (int first = 0; first < WARP_SIZE; first += UNKNOWNS_PER_GROUP) {
        const Group group = next;
        T residuals[UNKNOWNS_PER_GROUP];
#pragma unroll
        for (int p = 0; p < UNKNOWNS_PER_GROUP; ++p)
            residuals[p] = shuffle_from_lane(residual, first + p);
        if (first + UNKNOWNS_PER_GROUP < WARP_SIZE)
            next = Group(tile, reciprocals, first + UNKNOWNS_PER_GROUP, lane);
#pragma unroll
        for (int q = 0; q < UNKNOWNS_PER_GROUP; ++q) {
            const T unknown = -(residuals[q] * group.reciprocals[q]);
#pragma unroll
            for (int p = q + 1; p < UNKNOWNS_PER_GROUP; ++p)
                residuals[p] = multiply_add(group.triangle[q][p], unknown, residuals[p]);
            if (lane > first + q)
                residual = multiply_add(group.coefficients[q], unknown, residual);
        }
    }
    return residual;
}

// Solves the diagonal tile. Multiplying by reciprocals halves the chain of dependent operations.
// The segment is solved again by division if a reciprocal changed an exact quotient or an infinity
// occurred; both are rare in practice.
__device__ inline T substitute(const System &system, const T *tile, T residual,
                               const Diagonal &diagonal, const T *reciprocals,
                               bool has_extreme_diagonal)
{
    const T reciprocal = reciprocals[system.lane];
    const T dividend = eliminate_by_reciprocals(tile, residual, reciprocals, system.lane);
    const T product = dividend * reciprocal, quotient = diagonal.divide(dividend);
    const bool is_exact = is_zero(multiply_add(-quotient, diagonal.value, dividend));
    const bool must_divide = has_extreme_diagonal | has_infinity(dividend) | has_infinity(product) |
                             (is_exact & !is_zero(product - quotient));
    if (!__any_sync(~0U, must_divide))
        return quotient;
    return substitute_by_division(tile, residual, diagonal,
                                  system.get_band_mask(system.warp_segment), system.lane);
}

__device__ inline T subtract_segment(T residual, const T (&coefficients)[WARP_SIZE],
                                     const T *unknowns, unsigned band_mask = ~0U)
{
    T sums[4] = {};
#pragma unroll
    for (int q = 0; q < WARP_SIZE; ++q)
        if (band_mask >> q & 1)
            sums[q % 4] = multiply_add(coefficients[q], unknowns[q], sums[q % 4]);
    return residual - ((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

extern "C" __global__ void __launch_bounds__(MAX_TRSV_WARPS *WARP_SIZE, 1)
    KERNEL(const trsv_argument trsv)
{
    extern __shared__ uint4 shared_memory[];
    __shared__ alignas(VECTOR_BYTES) T solved[MAX_TRSV_WARPS][WARP_SIZE],
        received[MAX_TRSV_WARPS][WARP_SIZE], reciprocals[MAX_TRSV_WARPS][WARP_SIZE];
    __shared__ unsigned block_order;
    // The shuffle tells the compiler that `warp` is warp-uniform.
    const int lane = threadIdx.x % WARP_SIZE, warp = shuffle_from_lane(threadIdx.x / WARP_SIZE, 0),
              warp_count = blockDim.x / WARP_SIZE;

    wait_for_grid_dependency();
    if (threadIdx.x == 0)
        block_order = trsv.block_counter ? atomicAdd(trsv.block_counter, 1) + 1 : 0;
    __syncthreads();
    const int block_segment =
                  trsv.start / WARP_SIZE + shuffle_from_lane(block_order, 0) * warp_count,
              warp_segment = block_segment + warp;
    const System system(trsv, warp_segment);
    const int first = system.first_segment;
    const auto get_tile = [&](int segment) {
        return (T *)shared_memory +
               (warp * TRSV_STAGES + (unsigned)segment % TRSV_STAGES) * TRSV_TILE_ELEMENTS;
    };
    const auto prefetch_tile = [&](int segment) {
        if (segment <= warp_segment)
            system.copy_tile(get_tile(segment), segment);
        cp_async_commit();
    };
#pragma unroll 1
    for (int stage = 0; stage < TRSV_STAGES; ++stage)
        prefetch_tile(first + stage);

    const long long position = (long long)warp_segment * WARP_SIZE + lane,
                    i = system.get_index(position);
    const bool is_in_bounds = position < trsv.a.rows;
    const T element =
        is_in_bounds && !trsv.has_unit_diagonal ? get_column(trsv.a, i)[i] : make_from_real<T>(1);
    const Diagonal diagonal{element, Divisor::prepare(element), (bool)trsv.has_unit_diagonal};
    T residual = is_in_bounds ? system.conjugate_if_needed(get_element(trsv.x, i)) : T{};
    T next = first < block_segment ? system.poll_unknown(first) : T{};
    reciprocals[warp][lane] = diagonal.divide(make_from_real<T>(1));
    const bool has_extreme_diagonal = needs_division(element);
#pragma unroll 1
    for (int segment = min(first, block_segment); segment < block_segment + warp_count; ++segment) {
        // Load the tile into registers before waiting for its segment, which frees the tile's
        // buffer for the next prefetch.
        const bool subtracts = segment >= first && segment < warp_segment;
        T coefficients[WARP_SIZE];
        if (subtracts) {
            cp_async_wait<TRSV_STAGES - 1>();
            __syncwarp();
            system.load_coefficients(coefficients, get_tile(segment), segment);
            __syncwarp();
            prefetch_tile(segment + TRSV_STAGES);
        } else if (segment == warp_segment) {
            cp_async_wait<0>();
            __syncwarp();
            residual = system.get_bandwidth() == 0
                           ? diagonal.divide(residual)
                           : substitute(system, get_tile(warp_segment), residual, diagonal,
                                        reciprocals[warp], has_extreme_diagonal);
            solved[warp][lane] = residual;
        }
        if (segment < block_segment) {
            received[warp][lane] = system.conjugate_if_needed(
                system.wait_for_unknown(segment, next, block_segment - segment));
            if (segment + 1 < block_segment)
                next = system.poll_unknown(segment + 1);
            __syncwarp();
        } else {
            __syncthreads();
            if (segment == warp_segment && trsv.published)
                system.publish_unknown(position, system.conjugate_if_needed(residual));
        }
        if (subtracts) {
            const T *unknowns =
                segment < block_segment ? received[warp] : solved[segment - block_segment];
            const bool has_infinite_unknown = __any_sync(~0U, has_infinity(unknowns[lane]));
            T difference = subtract_segment(residual, coefficients, unknowns);
            // The mask serializes the loads, so it is applied only for infinite unknowns. The
            // barrier stops the compiler from keeping the unknowns in registers for this path.
            if (has_infinite_unknown) {
                __syncwarp();
                difference = subtract_segment(residual, coefficients, unknowns,
                                              system.get_band_mask(segment));
            }
            residual = difference;
        }
    }
    if (is_in_bounds)
        get_element(trsv.x, i) = system.conjugate_if_needed(residual);
}
