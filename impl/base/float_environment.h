/* Host code runs with the default floating-point environment: round to nearest, gradual underflow
 * and all exceptions masked. The caller's modes and exception flags are restored afterwards. */
#ifndef REBLAS_BASE_FLOAT_ENVIRONMENT_H
#define REBLAS_BASE_FLOAT_ENVIRONMENT_H

#include <fenv.h>
#include <stdint.h>

/* fegetenv and fesetenv take about 100 ns each, so the registers are accessed directly. */
struct float_environment {
    uint32_t mxcsr;
    uint16_t x87_control, x87_status;
};

enum { DEFAULT_MXCSR = 0x1f80, DEFAULT_X87_CONTROL = 0x37f, FLOAT_EXCEPTION_FLAGS = 0x3f };

static inline struct float_environment get_float_environment(void)
{
    struct float_environment current;
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                     : "=m"(current.mxcsr), "=m"(current.x87_control), "=m"(current.x87_status)
                     :
                     : "memory");
    return current;
}

static inline void set_float_environment(const struct float_environment *environment)
{
    const struct float_environment current = get_float_environment();
    if (current.x87_control != environment->x87_control ||
        ((current.x87_status ^ environment->x87_status) & FLOAT_EXCEPTION_FLAGS)) {
        fenv_t x87;
        __asm__ volatile("fnstenv %0" : "=m"(x87));
        x87.__control_word = environment->x87_control;
        x87.__status_word = environment->x87_status;
        __asm__ volatile("fldenv %0" : : "m"(x87) : "memory");
    }
    if (current.mxcsr != environment->mxcsr)
        __asm__ volatile("ldmxcsr %0" : : "m"(environment->mxcsr) : "memory");
}

/* Returns the caller's environment. The exception flags are preserved, so no register is written
 * for a caller with the default modes. */
static inline struct float_environment enter_default_float_environment(void)
{
    const struct float_environment saved = get_float_environment();
    const struct float_environment defaults = {DEFAULT_MXCSR |
                                                   (saved.mxcsr & FLOAT_EXCEPTION_FLAGS),
                                               DEFAULT_X87_CONTROL, saved.x87_status};
    if (saved.mxcsr != defaults.mxcsr || saved.x87_control != defaults.x87_control)
        set_float_environment(&defaults);
    return saved;
}

/* Sets the default environment until the end of the block; threads started in the block inherit it.
 * `name` holds the caller's environment. */
#define SCOPED_DEFAULT_FLOAT_ENVIRONMENT(name)                                                     \
    __attribute__((cleanup(set_float_environment), unused)) struct float_environment name =        \
        enter_default_float_environment()

#endif
