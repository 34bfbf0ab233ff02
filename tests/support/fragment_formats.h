/* Creates fragments in each supported input format. */
#ifndef REBLAS_TESTS_FRAGMENT_FORMATS_H
#define REBLAS_TESTS_FRAGMENT_FORMATS_H

#include "programs.h"

/* SOURCE and NVRTC_LTO_IR do not require nvcc. */
enum fragment_format {
    SOURCE,
    NVRTC_LTO_IR,
    NVCC_LTO_IR,
    NVCC_PTX,
    LTO_FATBIN,
    PTX_FATBIN,
    CUBIN_FATBIN,
    FORMAT_COUNT
};

bool has_nvcc(void);
bool has_numba_cuda(void);

/* Compiles `source` to `format`, and leaves the result in the file "user code" in SCRATCH. */
reblas_fragment make_fragment_in_format(enum fragment_format format, const char *source,
                                        int architecture);

/* Creates a map that applies `function`, of type double(double). Takes ownership of `fragment`. */
reblas_program make_double_map(reblas_fragment fragment, const char *function);

/* Compiles the function `halve` with numba_fragment.py. `output` is the script's output format, and
 * `arguments` are its remaining arguments. */
reblas_fragment make_numba_fragment(const char *output, const char *arguments);

#endif
