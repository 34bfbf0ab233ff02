/* Runs test problems and compares their results. */
#include "backend/cublas.h"
#include "call/raw_arguments.h"
#include "test_problem.h"

#include <check.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

enum { DESCRIPTION_BYTES = 1024 };

cublasHandle_t problem_handle;

void problem_set_memory(struct test_problem *problem, enum memory kind)
{
    for (int i = 0; i < problem->call.routine->operand_count; ++i)
        problem->memory[i] = problem->pointer_memory[i] =
            call_is_scalar(&problem->call, i) ? HOST : kind;
}

void problem_randomize_memory(struct test_problem *problem)
{
    for (int i = 0; i < problem->call.routine->operand_count; ++i) {
        /* Managed memory is chosen rarely: it migrates slowly and otherwise behaves like device
         * memory. */
        problem->memory[i] = random_one_in(12)
                                 ? MANAGED
                                 : get_random_between(HOST, random_one_in(3) ? REGISTERED : DEVICE);
        problem->pointer_memory[i] =
            problem->memory[i] == HOST ? HOST : get_random_between(HOST, PINNED);
    }
}

static void *allocate_pointer_array(const struct test_problem *problem, int index, char *first)
{
    const struct operand *operand = &problem->call.operands[index];
    const int64_t batch = problem->call.parameters[PARAMETER_BATCH], count = batch > 0 ? batch : 1;
    char **pointers = (char **)malloc(count * sizeof *pointers);
    for (int64_t batch_index = 0; batch_index < count; ++batch_index)
        pointers[batch_index] =
            first + batch_index * operand->batch_stride * get_type_size(operand->type);
    void *pointer_array = allocate_copy(problem->pointer_memory[index], (const void *)pointers,
                                        count * sizeof *pointers);
    free((void *)pointers);
    return pointer_array;
}

cublasStatus_t problem_run(struct test_problem *problem, invoker *invoke,
                           struct guarded_buffers *after)
{
    struct call call = problem->call;
    const int count = call.routine->operand_count;
    char *buffers[MAX_OPERANDS];
    reset_arenas();
    for (int i = 0; i < count; ++i) {
        buffers[i] = allocate_copy(problem->memory[i], problem->before.data[i], problem->bytes[i]);
        char *first = buffers[i] + problem->data_offsets[i];
        call.operands[i].data = call_get_spec(&call, i)->kind == OPERAND_POINTER_BATCH
                                    ? allocate_pointer_array(problem, i, first)
                                    : first;
    }
    call.parameters[PARAMETER_INFO] = (raw_argument)&problem->info;
    const cublasStatus_t status = invoke(&call);
    *after = (struct guarded_buffers){0};
    /* Read host operands before synchronizing: they must be complete when the call returns. */
    for (int on_host = 1; on_host >= 0; --on_host)
        for (int i = 0; i < count; ++i)
            if ((problem->memory[i] == HOST) == on_host) {
                if (!on_host && cudaDeviceSynchronize() != cudaSuccess)
                    ck_abort_msg("a device fault in %s", problem_describe(problem));
                copy_to_host_memory(after->data[i] = malloc(problem->bytes[i]), problem->memory[i],
                                    buffers[i], problem->bytes[i]);
            }
    return status;
}

static cublasStatus_t invoke_function(void *function, void *first, const struct call *call,
                                      const struct signature *signature, const raw_argument *prefix,
                                      int count)
{
    raw_argument raw_arguments[MAX_ARGUMENTS] = {0};
    memcpy(raw_arguments, prefix, count * sizeof *raw_arguments);
    for (int i = 0; i < signature->count; ++i)
        raw_arguments[count + i] = get_raw_argument(call, &signature->arguments[i]);
    if (!function)
        ck_abort_msg("no function for %s", call->entry->name);
    return call_with_raw_arguments(function, first, raw_arguments);
}

cublasStatus_t invoke_reblas(const struct call *call)
{
    return invoke_function(dlsym(RTLD_DEFAULT, call->entry->name), problem_handle, call,
                           &call->entry->signature, &(raw_argument){0}, 0);
}

cublasStatus_t invoke_vendor(const struct call *call)
{
    return invoke_function(vendor_functions[call->entry->vendor_function], problem_handle, call,
                           &call->entry->signature, &(raw_argument){0}, 0);
}

void *get_native_function(const struct call *call)
{
    const struct routine *routine = call->routine;
    const raw_argument type = call_get_type(call);
    const int scalar = routine->id == ROUTINE_rot ? routine->output_operand : 0;
    const bool is_real_variant = (routine->id == ROUTINE_scal || routine->id == ROUTINE_rot) &&
                                 type_is_complex(type) &&
                                 !type_is_complex(call->operands[scalar].type);
    char name[DESCRIPTION_BYTES];
    snprintf(name, sizeof name, "reblas_%s%s", routine->name, is_real_variant ? "_real" : "");
    return dlsym(RTLD_DEFAULT, name);
}

cublasStatus_t invoke_native(const struct call *call)
{
    return invoke_function(get_native_function(call), NULL, call, &call->routine->signature,
                           &(raw_argument){call_get_type(call)}, 1);
}

void move_trmm_in_place(struct call *trmm)
{
    struct operand *b = &trmm->operands[TRMM_B], *c = &trmm->operands[TRMM_C];
    const size_t size = get_type_size(b->type), bytes = trmm->parameters[PARAMETER_M] * size;
    const bool on_device = query_pointer_location(b->data).memory_type == MEMORY_DEVICE ||
                           query_pointer_location(c->data).memory_type == MEMORY_DEVICE;
    for (int64_t j = 0; j < trmm->parameters[PARAMETER_N]; ++j) {
        char *destination = (char *)c->data + j * c->ld_or_inc * size,
             *source = (char *)b->data + j * b->ld_or_inc * size;
        if (on_device)
            ck_assert(cudaMemcpy(destination, source, bytes, cudaMemcpyDefault) == cudaSuccess);
        else
            memcpy(destination, source, bytes);
    }
    *b = *c;
}

const char *problem_describe(const struct test_problem *problem)
{
    static char text[DESCRIPTION_BYTES];
    const struct call *call = &problem->call;
    FILE *stream = fmemopen(text, sizeof text, "w");
    fprintf(stream, "%s(", call->entry->name);
    for (int i = 0; i < call->entry->signature.count; ++i) {
        const struct argument *argument = &call->entry->signature.arguments[i];
        const int index = argument->index;
        fprintf(stream, "%s=", argument->name);
        if (argument->kind != ARGUMENT_DATA) {
            fprintf(stream, "%ld ", get_raw_argument(call, argument));
            continue;
        }
        fprintf(stream, "%s", memory_names[problem->memory[index]]);
        if (call_get_spec(call, index)->kind == OPERAND_POINTER_BATCH)
            fprintf(stream, "[%s]", memory_names[problem->pointer_memory[index]]);
        const number value =
            load_number(call->operands[index].type,
                        problem_get_element(problem, &problem->before, index, 0, 0));
        fprintf(stream, call_is_scalar(call, index) ? ":%g,%g " : " ", (double)creall(value),
                (double)cimagl(value));
    }
    fputs(")", stream);
    fclose(stream);
    return text;
}

/* Compares the output elements of operand `index`, then restores their initial values in
 * `actual`. */
static void compare_output_elements(const struct test_problem *problem, int index,
                                    const struct guarded_buffers *expected,
                                    const struct guarded_buffers *actual, double tolerance)
{
    const struct call *call = &problem->call;
    const cudaDataType_t type = call->operands[index].type;
    const struct footprint shape = call_is_scalar(call, index)
                                       ? make_vector_footprint(call_get_spec(call, index)->count, 1)
                                       : call_get_footprint(call, index);
    for (int64_t batch_index = 0; batch_index < call_get_array_count(call, index); ++batch_index)
        for (int64_t j = 0; j < shape.columns; ++j) {
            const struct index_range row_range = footprint_get_column_range(&shape, j);
            for (int64_t offset = row_range.begin + j * shape.pitch;
                 offset < row_range.end + j * shape.pitch; ++offset) {
                void *actual_element =
                    problem_get_element(problem, actual, index, batch_index, offset);
                const void *initial_element =
                    problem_get_element(problem, &problem->before, index, batch_index, offset);
                const void *expected_element =
                    problem_get_element(problem, expected, index, batch_index, offset);
                const double complex a = load_number(type, actual_element),
                                     e = load_number(type, expected_element);
                const double error = fabs(creal(a - e)) + fabs(cimag(a - e));
                const bool are_both_unmodified =
                    memcmp(actual_element, initial_element, get_type_size(type)) == 0 &&
                    memcmp(expected_element, initial_element, get_type_size(type)) == 0;
                if (!(error <= tolerance * fmax(1, fabs(creal(e)) + fabs(cimag(e)))) &&
                    !(are_both_unmodified && call->routine->is_empty(call)))
                    ck_abort_msg("%s[%ld][%ld] is %.17g%+.17gi, expected %.17g%+.17gi, in %s",
                                 call_get_spec(call, index)->name, batch_index, offset, creal(a),
                                 cimag(a), creal(e), cimag(e), problem_describe(problem));
                memcpy(actual_element, initial_element, get_type_size(type));
            }
        }
}

void problem_compare(const struct test_problem *problem, const struct guarded_buffers *expected,
                     const struct guarded_buffers *actual, double tolerance)
{
    for (int i = 0; i < problem->call.routine->operand_count; ++i)
        if (call_get_spec(&problem->call, i)->access & OPERAND_WRITTEN)
            compare_output_elements(problem, i, expected, actual, tolerance);
    problem_assert_unmodified(problem, actual);
}

void problem_assert_unmodified(const struct test_problem *problem,
                               const struct guarded_buffers *actual)
{
    for (int i = 0; i < problem->call.routine->operand_count; ++i)
        if (memcmp(actual->data[i], problem->before.data[i], problem->bytes[i]) != 0)
            ck_abort_msg("%s was modified outside its output elements, in %s",
                         call_get_spec(&problem->call, i)->name, problem_describe(problem));
}
