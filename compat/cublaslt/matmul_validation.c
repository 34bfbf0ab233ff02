#include "cublaslt/matmul_validation.h"

#include "vendor/library.h"

#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_ALIGNMENT = 256, MAX_REQUIRED_ALIGNMENT = 16, WORKSPACE_ALIGNMENT = 256 };

/* Both enums list the alignments of A, B, C and D consecutively. */
_Static_assert(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES -
                           CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES ==
                       MATRIX_D &&
                   CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES -
                           CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES ==
                       MATRIX_D,
               "attributes by matrix index");

static uint32_t get_alignment(const void *pointer)
{
    return 1U << __builtin_ctzl((uintptr_t)pointer | MAX_ALIGNMENT);
}

static cublasStatus_t set_preferences(cublasLtMatmulPreference_t preference,
                                      const struct matmul_arguments *arguments)
{
    const uint64_t workspace_bytes = arguments->workspace_bytes;
    for (int matrix = 0; matrix < MATRIX_COUNT; ++matrix) {
        const uint32_t alignment = get_alignment(arguments->matrices[matrix]);
        TRY(VENDOR(cublasLtMatmulPreferenceSetAttribute)(
            preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + matrix, &alignment,
            sizeof alignment));
    }
    return VENDOR(cublasLtMatmulPreferenceSetAttribute)(preference,
                                                        CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                        &workspace_bytes, sizeof workspace_bytes);
}

/* cublasLtMatmul makes this query if it is given no algorithm, but with the alignment of C for D.
 */
static bool has_heuristic_algorithm(const struct matmul_arguments *arguments)
{
    const cublasLtMatrixLayout_t *layouts = arguments->layouts;
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t result;
    int result_count = 0;
    const uint32_t d_alignment = get_alignment(arguments->matrices[MATRIX_D]);
    if (d_alignment < MAX_REQUIRED_ALIGNMENT &&
        d_alignment < get_alignment(arguments->matrices[MATRIX_C]))
        return false;
    return VENDOR(cublasLtMatmulPreferenceInit_internal)(&preference, sizeof preference) ==
               CUBLAS_STATUS_SUCCESS &&
           set_preferences(&preference, arguments) == CUBLAS_STATUS_SUCCESS &&
           VENDOR(cublasLtMatmulAlgoGetHeuristic)(
               arguments->handle, arguments->operation, layouts[MATRIX_A], layouts[MATRIX_B],
               layouts[MATRIX_C], layouts[MATRIX_D], &preference, 1, &result,
               &result_count) == CUBLAS_STATUS_SUCCESS &&
           result_count == 1;
}

/* cublasLtMatmulAlgoCheck sees neither the pointers nor the workspace. */
static bool is_valid_algorithm(const struct matmul_arguments *arguments)
{
    const cublasLtMatrixLayout_t *layouts = arguments->layouts;
    for (int matrix = 0; matrix < MATRIX_COUNT; ++matrix) {
        const uint32_t alignment = get_alignment(arguments->matrices[matrix]);
        uint32_t min_alignment = 0;
        size_t written;
        if (alignment < MAX_REQUIRED_ALIGNMENT &&
            (VENDOR(cublasLtMatmulAlgoCapGetAttribute)(
                 arguments->algorithm, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES + matrix,
                 &min_alignment, sizeof min_alignment, &written) != CUBLAS_STATUS_SUCCESS ||
             alignment < min_alignment))
            return false;
    }
    cublasLtMatmulHeuristicResult_t result;
    return VENDOR(cublasLtMatmulAlgoCheck)(arguments->handle, arguments->operation,
                                           layouts[MATRIX_A], layouts[MATRIX_B], layouts[MATRIX_C],
                                           layouts[MATRIX_D], arguments->algorithm,
                                           &result) == CUBLAS_STATUS_SUCCESS &&
           result.workspaceSize <= arguments->workspace_bytes;
}

/* Hashes all that the two queries above depend on. The handle stands for its device. */
static uint64_t hash_call(const struct matmul_arguments *arguments,
                          const struct matmul_descriptors *descriptors)
{
    struct {
        struct matmul_descriptors descriptors;
        cublasLtMatmulAlgo_t algorithm;
        cublasLtHandle_t handle;
        size_t workspace_bytes;
        uint32_t alignments[MATRIX_COUNT], bias_alignment, has_algorithm;
    } key;
    memset(&key, 0, sizeof key);
    memcpy(&key.descriptors, descriptors, sizeof key.descriptors);
    key.descriptors.operation.bias = NULL;
    if (arguments->algorithm)
        key.algorithm = *arguments->algorithm;
    key.handle = arguments->handle;
    key.workspace_bytes = arguments->workspace_bytes;
    for (int matrix = 0; matrix < MATRIX_COUNT; ++matrix)
        key.alignments[matrix] = get_alignment(arguments->matrices[matrix]);
    key.bias_alignment = get_alignment(descriptors->operation.bias);
    key.has_algorithm = arguments->algorithm != NULL;
    return XXH3_64bits(&key, sizeof key);
}

/* A query takes as long as a launch, so the hashes of accepted calls are cached. */
bool is_accepted_by_cublaslt(const struct matmul_arguments *arguments,
                             const struct matmul_descriptors *descriptors)
{
    enum { CACHE_SIZE = 1024 };
    static _Atomic uint64_t accepted_hashes[CACHE_SIZE];
    const bool is_workspace_valid = arguments->workspace
                                        ? get_alignment(arguments->workspace) >= WORKSPACE_ALIGNMENT
                                        : arguments->workspace_bytes == 0;
    if (!arguments->handle || !is_workspace_valid)
        return false;
    const uint64_t hash = hash_call(arguments, descriptors);
    _Atomic uint64_t *cached_hash = &accepted_hashes[hash % CACHE_SIZE];
    if (*cached_hash == hash)
        return true;
    const bool is_accepted =
        arguments->algorithm ? is_valid_algorithm(arguments) : has_heuristic_algorithm(arguments);
    if (is_accepted)
        *cached_hash = hash;
    return is_accepted;
}
