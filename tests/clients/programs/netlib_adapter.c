/* Exports the thunking wrappers under the standard BLAS symbols, for Netlib's testers. The adapter
 * validates nothing: it passes the position of the argument that the core rejected to the tester's
 * xerbla. */
#include <reblas.h>

#include <complex.h>
#include <ctype.h>
#include <stdio.h>

enum { NAME_LENGTH = 6 };

void xerbla_(const char *name, const int *position, size_t length);

static void report_invalid_argument(const char *routine)
{
    int position = 0;
    reblas_bad_argument(&position);
    if (!position)
        return;
    char name[NAME_LENGTH + 1];
    snprintf(name, sizeof name, "%-6s", routine);
    for (char *character = name; *character; ++character)
        *character = (char)toupper(*character);
    xerbla_(name, &position, NAME_LENGTH);
}

/* Every argument is a pointer, and no routine has more than 13. The return type double complex
 * preserves the registers of any floating-point result. */
#define POINTERS(P) P a, P b, P c, P d, P e, P f, P g, P h, P i, P j, P k, P l, P m
#define ADAPT(result, name)                                                                        \
    result cublas_##name##_(POINTERS(void *));                                                     \
    result name##_(POINTERS(void *))                                                               \
    {                                                                                              \
        const result value = cublas_##name##_(POINTERS());                                         \
        report_invalid_argument(#name);                                                            \
        return value;                                                                              \
    }
#define ROUTINE(name) ADAPT(double complex, name)
#define INDEX_ROUTINE(name) ADAPT(int, name)

#include "netlib_names.inc"
