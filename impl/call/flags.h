/* Converts the character arguments of the legacy and Fortran interfaces to cuBLAS's enums. */
#ifndef REBLAS_CALL_FLAGS_H
#define REBLAS_CALL_FLAGS_H

#include "call/routine.h"

/* Returns the index of `letter`, in either case, in the uppercase `letters`, or -1. */
static inline int parse_flag(char letter, const char *letters)
{
    enum { LOWERCASE_OFFSET = 'a' - 'A' };
    for (int value = 0; letters[value]; ++value)
        if (letter == letters[value] || letter == letters[value] + LOWERCASE_OFFSET)
            return value;
    return -1;
}

static inline int parse_trans(char letter)
{
    return parse_flag(letter, get_flag_letters(PARAMETER_TRANSA));
}
static inline int parse_uplo(char letter)
{
    return parse_flag(letter, get_flag_letters(PARAMETER_UPLO));
}
static inline int parse_side(char letter)
{
    return parse_flag(letter, get_flag_letters(PARAMETER_SIDE));
}
static inline int parse_diag(char letter)
{
    return parse_flag(letter, get_flag_letters(PARAMETER_DIAG));
}

#endif
