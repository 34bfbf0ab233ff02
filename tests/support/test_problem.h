/* A random call of any routine in the routine table. Each operand has a guarded buffer, in which
 * NaN fills the guard zones, the padding and every element that the routine must not read. */
#ifndef REBLAS_TESTS_TEST_PROBLEM_H
#define REBLAS_TESTS_TEST_PROBLEM_H

#include "call/call.h"
#include "memory.h"
#include "numbers.h"

struct guarded_buffers {
    char *data[MAX_OPERANDS];
};

struct test_problem {
    struct call call; /* operand data is unset; pointer batches also have a stride */
    size_t bytes[MAX_OPERANDS], data_offsets[MAX_OPERANDS];
    struct guarded_buffers before;
    bool use_small_integers; /* makes sums of products exact in every type */
    bool has_finite_inputs;  /* no NaN inputs when alpha == 0, as cuBLAS often reads them */
    enum memory memory[MAX_OPERANDS], pointer_memory[MAX_OPERANDS];
    int info;
};

/* Returns the entry of the v2 function `name`, which must exist. */
const struct entry *find_entry(const char *name);

/* Chooses random flags, dimensions up to `max_size`, leading dimensions and increments. The caller
 * may change these, or the types, before problem_fill creates the buffers. */
void problem_init(struct test_problem *problem, const struct entry *entry, int64_t max_size);
void problem_fill(struct test_problem *problem);
void problem_free(struct test_problem *problem);

/* problem_set_memory puts the arrays in `kind` and the scalars on the host.
 * problem_randomize_memory chooses a memory kind for each operand. */
void problem_set_memory(struct test_problem *problem, enum memory kind);
void problem_randomize_memory(struct test_problem *problem);

/* Returns the address of the element at `offset` in batch entry `batch_index` of `operand`. */
void *problem_get_element(const struct test_problem *problem, const struct guarded_buffers *buffers,
                          int operand, int64_t batch_index, int64_t offset);

/* Multiplies the floating-point values of a filled operand by `scale`. */
void scale_operand(struct test_problem *problem, int operand, long double scale);

struct guarded_buffers copy_initial_buffers(const struct test_problem *problem);
void guarded_buffers_free(struct guarded_buffers *buffers);

typedef cublasStatus_t invoker(const struct call *call);

/* Copies the buffers to their memory kinds, calls `invoke`, and copies the results to `after`. */
cublasStatus_t problem_run(struct test_problem *problem, invoker *invoke,
                           struct guarded_buffers *after);

/* invoke_reblas calls the shim and invoke_vendor calls NVIDIA's cuBLAS, both with `problem_handle`.
 * invoke_native calls the native API. */
extern cublasHandle_t problem_handle;
invoker invoke_reblas, invoke_vendor, invoke_native;
void *get_native_function(const struct call *call);

/* Copies B to C, in any memory kind, and replaces the call's B operand with C. */
void move_trmm_in_place(struct call *trmm);

/* Asserts that each output element is finite and within tolerance * max(1, |expected|) of
 * `expected`, and that every other byte is unchanged. */
void problem_compare(const struct test_problem *problem, const struct guarded_buffers *expected,
                     const struct guarded_buffers *actual, double tolerance);

void problem_assert_unmodified(const struct test_problem *problem,
                               const struct guarded_buffers *actual);

/* Formats the call for failure messages. The buffer is valid until the next call. */
const char *problem_describe(const struct test_problem *problem);

/* Returns whether the routine divides or takes square roots, and so rounds even with integer
 * inputs. */
bool has_rounding_error(const struct routine *routine);

#endif
