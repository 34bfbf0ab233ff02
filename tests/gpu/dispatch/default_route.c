/* With REBLAS_ROUTE unset, calls on host arrays run on the CPU or the GPU depending on their size,
 * and must agree with cuBLAS. */
#include "differential.h"

#include "suite.h"

START_TEST(small_host_call_agrees_with_cublas) { compare_with_cublas(&routines[_i], 6, 31, true); }
END_TEST

/* The operands are large enough for multiple chunks and copy workers, and for pinned arrays to be
 * staged. */
START_TEST(large_call_agrees_with_cublas)
{
    static const enum routine_id ids[] = {ROUTINE_gemm, ROUTINE_syrk, ROUTINE_trsm, ROUTINE_trmm,
                                          ROUTINE_symm, ROUTINE_gbmv, ROUTINE_spr,  ROUTINE_tpttr};
    const struct routine *routine = &routines[ids[_i]];
    problem_handle = get_shared_handle();
    seed_random(_i);
    for (enum memory kind = HOST; kind <= PINNED; kind += PINNED - HOST) {
        struct test_problem problem;
        struct guarded_buffers expected, actual;
        const struct type_combination *combination = find_type_combination(routine, CUDA_R_64F);
        do
            problem_init(&problem, combination->entry, 1100);
        while (call_get_footprint(&problem.call, routine->primary_operand).rows < 700 ||
               problem.call.parameters[PARAMETER_N] < 700 || routine->is_empty(&problem.call) ||
               (routine->level == 3 &&
                min_i64(routine->get_k(&problem.call),
                        call_get_footprint(&problem.call, routine->output_operand).rows) < 700));
        problem.has_finite_inputs = true;
        problem_fill(&problem);
        problem_set_memory(&problem, DEVICE);
        OK(problem_run(&problem, invoke_vendor, &expected));
        problem_set_memory(&problem, kind);
        /* A scalar in device memory forces the GPU route. */
        problem.memory[0] = DEVICE;
        OK(problem_run(&problem, invoke_reblas, &actual));
        problem_compare(&problem, &expected, &actual, has_rounding_error(routine) ? 1e-14 : 0);
        guarded_buffers_free(&expected);
        guarded_buffers_free(&actual);
        problem_free(&problem);
    }
}
END_TEST

SUITE(ON_GPU_SHARED, REPEATED(small_host_call_agrees_with_cublas, ROUTINE_COUNT),
      REPEATED(large_call_agrees_with_cublas, 8))
