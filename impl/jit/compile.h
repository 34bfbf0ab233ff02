/* Compiles a translation unit with NVRTC. No GPU is required. */
#ifndef REBLAS_JIT_COMPILE_H
#define REBLAS_JIT_COMPILE_H

#include "base/strings.h"
#include "jit/nvrtc_call.h"
#include "jit/translation_unit.h"

/* Hashes the unit's name, source and target, and the embedded headers that it includes. The key
 * does not cover the compiler's version, unit->options or files on disk. */
cache_key get_unit_key(const struct translation_unit *unit);

/* Compiles to LTO-IR. For reblas's own sources, whose linked cubin is cached instead. */
cublasStatus_t compile_uncached(const struct translation_unit *unit, struct blob *code);

/* Passes only `options`, a sequence of NUL-terminated strings, to NVRTC. The caller frees `log`,
 * even after a failure. */
cublasStatus_t compile_with_options(const struct translation_unit *unit, const struct blob *options,
                                    enum output_format format, struct blob *code, char **log);

/* Appends NVRTC's option for an include directory. */
void add_include_option(struct strings *options, const char *directory);

/* Compiles to LTO-IR through the user's cache. The caller frees `log`, even after a failure. */
cublasStatus_t compile_cached(const struct translation_unit *unit, struct blob *code, char **log);

#endif
