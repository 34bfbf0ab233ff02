/* The API functions that run map, reduction, gemm and gemv programs. */
#include "context.h"
#include "programs.h"

#include "program/gemm.h"

reblas_status reblas_program_run(reblas_context context, reblas_program program, int count,
                                 const reblas_tensor *tensors)
{
    REQUIRE_EITHER_KIND(program, REBLAS_MAP, REBLAS_REDUCE);
    REQUIRE_BUILT(program);
    REQUIRE_TENSORS(tensors, count, unwrap_program(program)->tensor_count);
    const struct call_context call_context = make_call_context(context, __func__);
    return program_run(&call_context, get_deferred_errors(context), unwrap_program(program),
                       unwrap_tensors(tensors));
}

reblas_status reblas_program_run_vectors(reblas_context context, reblas_program program, int64_t n,
                                         int count, const void *const *data)
{
    REQUIRE_EITHER_KIND(program, REBLAS_MAP, REBLAS_REDUCE);
    REQUIRE_BUILT(program);
    REQUIRE_ARRAY(data, count, unwrap_program(program)->tensor_count);
    REQUIRE_RANGE(n, 0, INT64_MAX);
    struct tensor_view vectors[MAX_OPERANDS];
    const struct tensor_view *tensors[MAX_OPERANDS];
    for (int i = 0; i < count; ++i) {
        TRY(tensor_describe(&vectors[i].layout, unwrap_program(program)->type_combination.types[i],
                            (int)(unwrap_program(program)->array_mask >> i & 1U), &n, NULL));
        vectors[i].data = (void *)data[i];
        tensors[i] = &vectors[i];
    }
    const struct call_context call_context = make_call_context(context, __func__);
    return program_run(&call_context, get_deferred_errors(context), unwrap_program(program),
                       tensors);
}

/* Describes a batch of matrices as a tensor. `rows` and `columns` are those of op(matrix). */
static cublasStatus_t describe_matrices(struct tensor_view *tensor, int type, const void *data,
                                        bool transposed, int64_t rows, int64_t columns, int64_t ld,
                                        int64_t stride, int64_t batch)
{
    tensor->data = (void *)data;
    return tensor_describe(&tensor->layout, type, 3, (int64_t[]){batch, rows, columns},
                           (int64_t[]){stride, transposed ? ld : 1, transposed ? 1 : ld});
}

/* Describes a batch of vectors as a tensor, with extents (batch, length, 1) if `rank` is 3. As in
 * BLAS, `data` is the lowest address, even if `increment` is negative. */
static cublasStatus_t describe_vectors(struct tensor_view *tensor, int type, const void *data,
                                       int rank, int64_t length, int64_t increment, int64_t stride,
                                       int64_t batch)
{
    TRY(tensor_describe(&tensor->layout, type, rank, (int64_t[]){batch, length, 1},
                        (int64_t[]){stride, increment, 0}));
    tensor->data =
        data ? get_vector_start(&(struct operand){(void *)data, increment, .type = type}, length)
             : NULL;
    return CUBLAS_STATUS_SUCCESS;
}

static int get_output_type(reblas_program program)
{
    return unwrap_program(program)->type_combination.types[unwrap_program(program)->output];
}

enum { GEMM_MATRIX_COUNT = 3 };

reblas_status reblas_program_gemm(reblas_context context, reblas_program program,
                                  reblas_transpose transa, reblas_transpose transb, int64_t m,
                                  int64_t n, int64_t k, const void *alpha, const void *A,
                                  int64_t lda, int64_t stridea, const void *B, int64_t ldb,
                                  int64_t strideb, const void *beta, void *C, int64_t ldc,
                                  int64_t stridec, int64_t batch, int count,
                                  const reblas_tensor *tensors)
{
    REQUIRE_KIND(program, REBLAS_PRODUCT);
    REQUIRE_BUILT(program);
    REQUIRE_RANGE(transa, REBLAS_OP_N, REBLAS_OP_C);
    REQUIRE_RANGE(transb, REBLAS_OP_N, REBLAS_OP_C);
    REQUIRE_RANGE(m, 0, MAX_ELEMENTS);
    REQUIRE_RANGE(n, 0, MAX_ELEMENTS);
    REQUIRE_RANGE(k, 0, MAX_ELEMENTS);
    REQUIRE_RANGE(lda, max_i64(1, transa ? k : m), MAX_ELEMENTS);
    REQUIRE_RANGE(ldb, max_i64(1, transb ? n : k), MAX_ELEMENTS);
    REQUIRE_RANGE(ldc, max_i64(1, m), MAX_ELEMENTS);
    REQUIRE_RANGE(batch, 0, MAX_ELEMENTS);
    REQUIRE_TENSORS(tensors, count, unwrap_program(program)->tensor_count - GEMM_MATRIX_COUNT);
    struct gemm_problem problem = {.conjugates_a = transa == REBLAS_OP_C,
                                   .conjugates_b = transb == REBLAS_OP_C,
                                   .alpha = alpha,
                                   .beta = beta};
    TRY(describe_matrices(&problem.a, get_gemm_input_type(unwrap_program(program), 0), A, transa, m,
                          k, lda, stridea, batch));
    TRY(describe_matrices(&problem.b, get_gemm_input_type(unwrap_program(program), 1), B, transb, k,
                          n, ldb, strideb, batch));
    TRY(describe_matrices(&problem.c, get_output_type(program), C, false, m, n, ldc, stridec,
                          batch));
    const struct call_context call_context = make_call_context(context, __func__);
    return gemm_run(&call_context, get_deferred_errors(context), unwrap_program(program), &problem,
                    unwrap_tensors(tensors));
}

reblas_status reblas_program_gemv(reblas_context context, reblas_program program,
                                  reblas_transpose trans, int64_t m, int64_t n, const void *alpha,
                                  const void *A, int64_t lda, int64_t stridea, const void *x,
                                  int64_t incx, int64_t stridex, const void *beta, void *y,
                                  int64_t incy, int64_t stridey, int64_t batch, int count,
                                  const reblas_tensor *tensors)
{
    REQUIRE_KIND(program, REBLAS_PRODUCT);
    REQUIRE_BUILT(program);
    REQUIRE_RANGE(trans, REBLAS_OP_N, REBLAS_OP_C);
    REQUIRE_RANGE(m, 0, MAX_ELEMENTS);
    REQUIRE_RANGE(n, 0, MAX_ELEMENTS);
    REQUIRE_RANGE(lda, max_i64(1, m), MAX_ELEMENTS);
    REQUIRE_RANGE(batch, 0, MAX_ELEMENTS);
    if (incx == 0 || incy == 0)
        return FAIL(REBLAS_INVALID_VALUE, "%s: %s = 0, expected a nonzero value", __func__,
                    incx == 0 ? "incx" : "incy");
    REQUIRE_TENSORS(tensors, count, unwrap_program(program)->tensor_count - GEMM_MATRIX_COUNT);
    const int64_t rows = trans ? n : m, k = trans ? m : n;
    struct gemm_problem problem = {
        .conjugates_a = trans == REBLAS_OP_C, .alpha = alpha, .beta = beta};
    TRY(describe_matrices(&problem.a, get_gemm_input_type(unwrap_program(program), 0), A, trans,
                          rows, k, lda, stridea, batch));
    TRY(describe_vectors(&problem.b, get_gemm_input_type(unwrap_program(program), 1), x, 3, k, incx,
                         stridex, batch));
    TRY(describe_vectors(&problem.c, get_output_type(program), y, 2, rows, incy, stridey, batch));
    const struct call_context call_context = make_call_context(context, __func__);
    return gemm_run(&call_context, get_deferred_errors(context), unwrap_program(program), &problem,
                    unwrap_tensors(tensors));
}
