/* Calls `function` `count` times with 15 integer arguments, so python_calls.py can time it from
 * C. */
#include <stdint.h>

#define FIVE_INTEGERS intptr_t, intptr_t, intptr_t, intptr_t, intptr_t

int repeat_call(int (*function)(FIVE_INTEGERS, FIVE_INTEGERS, FIVE_INTEGERS),
                const intptr_t *arguments, int count)
{
    int failure_count = 0;
    for (int i = 0; i < count; ++i)
        failure_count += function(arguments[0], arguments[1], arguments[2], arguments[3],
                                  arguments[4], arguments[5], arguments[6], arguments[7],
                                  arguments[8], arguments[9], arguments[10], arguments[11],
                                  arguments[12], arguments[13], arguments[14]) != 0;
    return failure_count;
}
