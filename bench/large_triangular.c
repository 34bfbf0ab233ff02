/* Large trsm, trmm and symm, which reblas builds from gemm or runs at its rate. */
#include "matrix_calls.h"

#include <math.h>

enum { CASE_COUNT = 12, MAX_ORDER = 8000 };

/* In half of the calls B is square. */
static void time_routine(const char *title, const char *target, enum routine_id id,
                         cudaDataType_t type, int64_t min_order, bool is_in_place)
{
    /* Results of another type would be read as NaNs and subnormals. */
    fill_buffers();
    section_begin(title, target);
    for (int i = 0; i < CASE_COUNT; ++i) {
        struct matrix_case sizes = {.batch = 1};
        sizes.m = get_random_log_uniform(log10((double)min_order), log10(MAX_ORDER));
        sizes.n =
            i % 2 ? sizes.m : get_random_log_uniform(log10((double)min_order), log10(MAX_ORDER));
        (is_in_place ? time_trmm_in_place
                     : time_matrices)(find_type_combination(&routines[id], type), sizes);
    }
    section_end();
}

DEFINE_PART(bench_large_triangular, "large-triangular")
{
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    seed_random(get_shape_seed());
    time_routine("dtrsm, 1,000 to 8,000", "1.35x", ROUTINE_trsm, CUDA_R_64F, 1000, false);
    time_routine("dtrmm, 1,000 to 8,000", "1.35x", ROUTINE_trmm, CUDA_R_64F, 1000, false);
    time_routine("dtrmm in place, 1,000 to 8,000", "1.35x", ROUTINE_trmm, CUDA_R_64F, 1000, true);
    time_routine("dsymm, 1,000 to 8,000", "1.35x", ROUTINE_symm, CUDA_R_64F, 1000, false);
    time_routine("strsm, 2,048 to 8,000", "2x", ROUTINE_trsm, CUDA_R_32F, 2048, false);
}

DEFINE_PART(bench_large_complex_triangular, "large-complex-triangular")
{
    REQUIRE(cublasSetPointerMode(problem_handle, CUBLAS_POINTER_MODE_HOST));
    seed_random(get_shape_seed());
    time_routine("ztrsm, 1,000 to 8,000", "1.35x", ROUTINE_trsm, CUDA_C_64F, 1000, false);
    time_routine("ztrmm in place, 1,000 to 8,000", "1.35x", ROUTINE_trmm, CUDA_C_64F, 1000, true);
    time_routine("ctrsm, 2,048 to 8,000", "2x", ROUTINE_trsm, CUDA_C_32F, 2048, false);
}
