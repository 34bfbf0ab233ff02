#include "backend/cpu_blas.h"

#include "base/once.h"
#include "base/untyped_call.h"
#include "call/raw_arguments.h"

#include <dlfcn.h>
#include <stdatomic.h>

#define DEFAULT_LIBRARY "libopenblas.so.0"

static void *library;
static struct once_state library_once;

/* An isamax with 64-bit integers reads a negative n here, and returns 0. */
bool has_32_bit_integers(void *isamax)
{
    static const _Alignas(int64_t) int length[2] = {2, -1}, increment[2] = {1, 0};
    static const float values[2] = {1, 2};
    return ((int (*)(const int *, const float *, const int *))isamax)(length, values, increment) ==
           2;
}

static cublasStatus_t open_library(void)
{
    const char *setting = get_settings()->cpu_blas;
    if (!(library = dlopen(setting ? setting : DEFAULT_LIBRARY, RTLD_NOW | RTLD_LOCAL)))
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                    "no CPU BLAS (%s); install OpenBLAS or set REBLAS_CPU_BLAS", dlerror());
    void *probe = dlsym(library, "isamax_");
    if (!probe || !has_32_bit_integers(probe))
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED,
                    "%s is not a Fortran BLAS with 32-bit integers; set REBLAS_CPU_BLAS to one",
                    setting ? setting : DEFAULT_LIBRARY);
    return CUBLAS_STATUS_SUCCESS;
}

void *get_cpu_blas_library(void)
{
    return run_once(&library_once, open_library) == CUBLAS_STATUS_SUCCESS ? library : NULL;
}

cublasStatus_t cpu_blas_prepare(struct type_combination *types)
{
    if (types->blas_function)
        return CUBLAS_STATUS_SUCCESS;
    TRY(run_once(&library_once, open_library));
    void *function = dlsym(library, types->blas_name);
    types->blas_function = function;
    if (!function)
        return FAIL(CUBLAS_STATUS_NOT_INITIALIZED, "the CPU BLAS is incomplete: %s", dlerror());
    return CUBLAS_STATUS_SUCCESS;
}

void pack_fortran_arguments(const struct call *call, raw_argument *raw_arguments, int64_t *integers)
{
    const int count = count_blas_arguments(call->routine);
    for (int i = 0; i < count; ++i) {
        const struct argument *argument = &call->routine->signature.arguments[i];
        integers[i] = get_raw_argument(call, argument);
        raw_arguments[i] = is_flag(argument)
                               ? (raw_argument)&get_flag_letters(argument->index)[integers[i]]
                           : argument->kind == ARGUMENT_DATA ? integers[i]
                                                             : (raw_argument)&integers[i];
    }
    for (int i = count; i < MAX_FORTRAN_ARGUMENTS; ++i)
        raw_arguments[i] = 1;
}

void cpu_blas_run(const struct call *call)
{
    const struct routine *routine = call->routine;
    int64_t integers[MAX_FORTRAN_ARGUMENTS];
    raw_argument raw_arguments[MAX_FORTRAN_ARGUMENTS];
    pack_fortran_arguments(call, raw_arguments, integers);
    _Static_assert(MAX_FORTRAN_ARGUMENTS == 16, "every argument is passed");
#define CALL(result)                                                                               \
    ((result(*)(INTEGER_TYPES(16)))atomic_load(&call->types->blas_function))(                      \
        ARRAY_ELEMENTS(16, raw_arguments))
    const struct operand *result = &call->operands[routine->output_operand];
    if (routine->family != FAMILY_SUM)
        CALL(void);
    else if (result->type == CUDA_R_32F)
        *(float *)result->data = CALL(float);
    else
        *(double *)result->data = CALL(double);
}
