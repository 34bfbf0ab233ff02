// Wraps the functions of a user program as the Operation of every program kernel.
//
// Before including this file, the host defines the program's functions in namespace `user` (each
// returns a status), their accumulator type ComputeType, and TRANSFORM_ARGUMENTS and
// FINISH_ARGUMENTS in terms of the parameter names below. A kernel's arrays are a subset of the
// program's arrays and, if READS_ACCUMULATORS, the accumulators that an earlier kernel stored.
// Functions that take an element are therefore templates, instantiated only in kernels that have
// the arrays they use.
#pragma once
#include "include/program_arguments.h"

#include "common/operands.cuh"

struct Map {
    static __device__ void report_status(int status, const Scalars &s)
    {
#if CAN_FAIL
        if (status != 0) {
            *(volatile unsigned long long *)s.run.error_word =
                (unsigned long long)s.run.tag << 32U | (unsigned)status;
            // The error must become visible to the host no later than any result.
            __threadfence_system();
        }
#endif
    }

    static __device__ bool is_no_op(const Scalars &) { return false; }
    static __device__ bool skips_output_load(const Scalars &) { return true; }

#if !REDUCES
    template <typename E>
    static __device__ void apply(E &e, const Scalars &s, long long index, long long = 0,
                                 long long = 0)
    {
        report_status(user::transform(TRANSFORM_ARGUMENTS), s);
    }
#endif
};

#if REDUCES
struct Reduction : Map {
    using Accumulator = ComputeType;

    static __device__ ComputeType identity(const Scalars &s)
    {
        ComputeType sum{};
        report_status(user::identity(sum), s);
        return sum;
    }

    static __device__ ComputeType combine(ComputeType a, ComputeType b, const Scalars &s)
    {
        ComputeType sum{};
        report_status(user::combine(a, b, sum), s);
        return sum;
    }

    template <typename E>
    static __device__ ComputeType transform(E &e, const Scalars &s, long long index)
    {
        ComputeType sum{};
#if READS_ACCUMULATORS
        sum = e.sum;
#else
        report_status(user::transform(TRANSFORM_ARGUMENTS), s);
#endif
        return sum;
    }

    // For gemm, user::finish is called by apply_epilogue instead.
    static __device__ Result finish(ComputeType sum, const Scalars &s)
    {
        Result result{};
#if !IS_GEMM
        report_status(user::finish(FINISH_ARGUMENTS), s);
#endif
        return result;
    }
};
#endif

#if IS_GEMM
struct Gemm : Reduction {
    struct Operands {
        ElementA A;
        ElementB B;
    };

#if !READS_ACCUMULATORS
    static __device__ ComputeType multiply(Operands e, const Scalars &s, long long index)
    {
        return Reduction::transform(e, s, index);
    }
    static __device__ ComputeType add_term(ComputeType sum, Operands e, const Scalars &s,
                                           long long index)
    {
#if IS_PLUS_TIMES
        return multiply_add(widen(e.A), widen(e.B), sum);
#else
        return combine(sum, multiply(e, s, index), s);
#endif
    }

    template <typename E>
    static __device__ ComputeType transform(E &e, const Scalars &s, long long index)
    {
        return multiply(
            {conjugate_if(s.run.conjugates_a, e.A), conjugate_if(s.run.conjugates_b, e.B)}, s,
            index);
    }
#endif

    static __device__ bool skips_product(const Scalars &s)
    {
        return s.run.has_alpha && is_zero(s.alpha);
    }

    static __device__ bool skips_output_load(const Scalars &s) { return is_zero(s.beta); }

    template <typename E>
    static __device__ void apply_epilogue(ComputeType sum, E &e, const Scalars &s, long long index,
                                          long long row, long long column)
    {
#if HAS_ALPHA_BETA
        if (s.run.has_alpha)
            sum = skips_product(s) ? identity(s) : convert_to<ComputeType>(s.alpha * sum);
        if (!skips_output_load(s))
            sum = combine(sum, convert_to<ComputeType>(s.beta * convert_to<ComputeType>(e.C)), s);
#endif
        report_status(user::finish(FINISH_ARGUMENTS), s);
    }

    template <typename E>
    static __device__ void apply(E &e, const Scalars &s, long long index, long long row,
                                 long long column)
    {
        apply_epilogue(e.sum, e, s, index, row, column);
    }
};
#endif
