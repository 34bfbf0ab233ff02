// Level-1 BLAS operations for the map and reduce kernels. Each struct is named after its routine in
// the routine table; the members of E (one element of each array) and S (the scalars) are named
// after the routine's operands. Results for special values match cuBLAS 13.
#pragma once
#include "common/numbers.cuh"

namespace level1
{

struct unconditional {
    template <typename S> static __device__ bool is_no_op(const S &) { return false; }
};

template <typename E, typename S> struct axpy {
    static __device__ bool is_no_op(const S &s) { return is_zero(s.alpha); }
    static __device__ void apply(E &e, const S &s, long long)
    {
        assign(e.y, s.alpha * widen(e.x) + widen(e.y));
    }
};

template <typename E, typename S> struct scal : unconditional {
    static __device__ void apply(E &e, const S &s, long long)
    {
        // cuBLAS converts a real alpha to complex first, so 2 * (inf, 1) is (inf, NaN).
        const Widened<decltype(e.x)> alpha = {s.alpha};
        assign(e.x, alpha * widen(e.x));
    }
};

template <typename E, typename S> struct copy : unconditional {
    static __device__ void apply(E &e, const S &, long long) { e.y = e.x; }
};

template <typename E, typename S> struct swap : unconditional {
    static __device__ void apply(E &e, const S &, long long) { e = {e.y, e.x}; }
};

template <typename E, typename S> struct rot : unconditional {
    static __device__ void apply(E &e, const S &s, long long)
    {
        const auto x = widen(e.x), y = widen(e.y);
        assign(e.x, multiply_add(widen(s.c), x, widen(s.s) * y));
        assign(e.y, multiply_add(widen(s.c), y, -(conjugate(widen(s.s)) * x)));
    }
};

// param[FLAG] = -1, 0 or 1 selects which entries of H are stored; any other value means H = I.
template <typename E, typename S> struct rotm {
    enum { FLAG, H11, H21, H12, H22 };

    static __device__ bool is_no_op(const S &s)
    {
        const auto flag = widen(s.param.values[FLAG]);
        return flag != -1 && flag != 0 && flag != 1;
    }

    static __device__ void apply(E &e, const S &s, long long)
    {
        const auto *h = s.param.values;
        const auto x = widen(e.x), y = widen(e.y), flag = widen(h[FLAG]);
        const auto h11 = flag == 0 ? 1 : widen(h[H11]), h12 = flag == 1 ? 1 : widen(h[H12]);
        const auto h21 = flag == 1 ? -1 : widen(h[H21]), h22 = flag == 0 ? 1 : widen(h[H22]);
        assign(e.x, multiply_add(h11, x, h12 * y));
        assign(e.y, multiply_add(h21, x, h22 * y));
    }
};

template <typename T, typename S> struct sum_reduction {
    using Accumulator = T;
    static __device__ T identity(const S &) { return {}; }
    static __device__ T combine(T a, T b, const S &) { return a + b; }
    static __device__ T finish(T sum, const S &) { return sum; }
};

template <typename E, typename S, bool CONJUGATED>
struct dot_product : sum_reduction<Widened<decltype(E::x)>, S> {
    static __device__ void accumulate(Widened<decltype(E::x)> &sum, const E &e, const S &,
                                      long long)
    {
        sum = sum + (CONJUGATED ? conjugate(widen(e.x)) : widen(e.x)) * widen(e.y);
    }
};

template <typename E, typename S> using dot = dot_product<E, S, false>;
template <typename E, typename S> using dotc = dot_product<E, S, true>;

template <typename E, typename S> struct asum : sum_reduction<RealOf<decltype(E::x)>, S> {
    static __device__ void accumulate(RealOf<decltype(E::x)> &sum, const E &e, const S &, long long)
    {
        sum += get_abs1(widen(e.x));
    }
};

// Accumulates three sums of squares without branching: unscaled, scaled up and scaled down. The
// unscaled sum then determines which of the three is free of overflow and underflow.
template <typename E, typename S> struct nrm2 {
    using Real = RealOf<decltype(E::x)>;
    static constexpr bool IS_SINGLE = sizeof(Real) == sizeof(float);
    static constexpr Real SCALE = IS_SINGLE ? 0x1p90 : 0x1p600,
                          UNDERFLOW_THRESHOLD = IS_SINGLE ? 0x1p-60 : 0x1p-400;

    struct Accumulator {
        Real unscaled, scaled_up, scaled_down;
    };

    static __device__ Accumulator identity(const S &) { return {}; }

    static __device__ void add_square(Accumulator &sum, Real value)
    {
        const Real up = value * SCALE, down = value * (1 / SCALE);
        sum = combine(sum, {value * value, up * up, down * down}, {});
    }

    static __device__ void add_square(Accumulator &sum, Complex<Real> value)
    {
        add_square(sum, value.re);
        add_square(sum, value.im);
    }

    static __device__ void accumulate(Accumulator &sum, const E &e, const S &, long long)
    {
        add_square(sum, widen(e.x));
    }

    static __device__ Accumulator combine(Accumulator a, Accumulator b, const S &)
    {
        return {a.unscaled + b.unscaled, a.scaled_up + b.scaled_up, a.scaled_down + b.scaled_down};
    }

    static __device__ Real finish(Accumulator sum, const S &)
    {
        const bool has_overflowed = isinf(sum.unscaled),
                   may_underflow = sum.unscaled < UNDERFLOW_THRESHOLD;
        const Real root = sqrt(has_overflowed  ? sum.scaled_down
                               : may_underflow ? sum.scaled_up
                                               : sum.unscaled);
        return root * (has_overflowed ? SCALE : may_underflow ? 1 / SCALE : 1);
    }
};

// Finds the 1-based index of the first element with the largest or smallest absolute value. NaNs
// compare false and are skipped. The result is 1 if no absolute value is above 0 (iamax) or below
// infinity (iamin).
template <typename E, typename S, bool IS_MAX> struct extremum {
    using Real = RealOf<decltype(E::x)>;

    struct Accumulator {
        long long index;
        Real abs1;
    };

    static __device__ bool is_better(Real a, Real b) { return IS_MAX ? a > b : a < b; }

    static __device__ Accumulator identity(const S &)
    {
        return {0, IS_MAX ? 0 : __uint_as_float(0x7f800000U)};
    }

    static __device__ void accumulate(Accumulator &best, const E &e, const S &, long long index)
    {
        const Real abs1 = get_abs1(widen(e.x));
        if (is_better(abs1, best.abs1))
            best = {index, abs1};
    }

    static __device__ Accumulator combine(Accumulator a, Accumulator b, const S &)
    {
        return is_better(b.abs1, a.abs1) || (b.abs1 == a.abs1 && b.index < a.index) ? b : a;
    }

    static __device__ long long finish(Accumulator best, const S &) { return best.index + 1; }
};

template <typename E, typename S> using iamax = extremum<E, S, true>;
template <typename E, typename S> using iamin = extremum<E, S, false>;

} // namespace level1
