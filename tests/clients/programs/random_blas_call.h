/* Random level-3 calls of every routine, type and calling convention, checked against OpenBLAS. */
#ifndef REBLAS_TESTS_RANDOM_BLAS_CALL_H
#define REBLAS_TESTS_RANDOM_BLAS_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_INTEGER_ARGUMENTS = 16 };

/* Each matrix has `ld` x `ld` elements, which suits every layout and transposition. */
struct random_call {
    char name[sizeof "cblas_zher2k"], type;
    bool is_cblas;
    int ld, integer_count, real_count;
    size_t matrix_bytes;
    char *a, *b, *output, *expected;
    intptr_t integers[MAX_INTEGER_ARGUMENTS], values[MAX_INTEGER_ARGUMENTS][2];
    double reals[2];
    int output_position;
};

/* The sizes are between max_order / 2 and max_order. `name`, such as "dgemm", may be null. */
void random_call_create(struct random_call *call, const char *name, int max_order,
                        unsigned short seed[3]);

/* Calls the routine through the dynamic loader, and so through reblas. Exits if errno changes. */
void random_call_run(struct random_call *call);

/* Exits with a message if any element of the output, or around it, is wrong. Destroys the call. */
void random_call_verify(struct random_call *call);
void random_call_destroy(const struct random_call *call);

#endif
