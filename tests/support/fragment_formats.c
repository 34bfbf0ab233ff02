#include "fragment_formats.h"

#include "commands.h"

#include <stdio.h>

bool has_nvcc(void) { return run_shell("nvcc --version").status == 0; }
bool has_numba_cuda(void) { return has_python_module("numba_cuda"); }

static reblas_fragment read_fragment(void)
{
    reblas_fragment fragment;
    ASSERT_SUCCESS(reblas_fragment_read(&fragment, get_scratch_path("user code")));
    return fragment;
}

reblas_fragment make_fragment_in_format(enum fragment_format format, const char *source,
                                        int architecture)
{
    static const char *const options[FORMAT_COUNT][2] = {[NVCC_LTO_IR] = {"-ltoir", "lto"},
                                                         [NVCC_PTX] = {"-ptx", "compute"},
                                                         [LTO_FATBIN] = {"-fatbin", "lto"},
                                                         [PTX_FATBIN] = {"-fatbin", "compute"},
                                                         [CUBIN_FATBIN] = {"-fatbin", "sm"}};
    write_scratch_file("user code", source, strlen(source));
    if (format == NVRTC_LTO_IR) {
        reblas_fragment compiled = read_fragment();
        const void *code;
        int64_t bytes;
        ASSERT_SUCCESS(reblas_fragment_compile(compiled, architecture));
        OK(reblas_fragment_code(compiled, &code, &bytes));
        write_scratch_file("user code", code, bytes);
        OK(reblas_fragment_release(compiled));
    } else if (format != SOURCE) {
        RUN_CHECKED(
            "mv 'user code' user.cu && nvcc -rdc=true %s -gencode arch=compute_%d,code=%s_%d "
            "user.cu -o compiled && mv compiled 'user code'",
            options[format][0], architecture, options[format][1], architecture);
    }
    return read_fragment();
}

reblas_fragment make_numba_fragment(const char *output, const char *arguments)
{
    RUN_CHECKED("python3 \"$BUILD/tests/clients/numba_fragment.py\" %s %s >'user code'", output,
                arguments);
    return read_fragment();
}

reblas_program make_double_map(reblas_fragment fragment, const char *function)
{
    reblas_program map =
        make_program(REBLAS_MAP, NULL, ARGUMENTS(IN(REBLAS_R_64F), OUT(REBLAS_R_64F)));
    ASSERT_SUCCESS(reblas_program_set_function(map, REBLAS_TRANSFORM, function));
    return add_test_fragment(map, fragment);
}
