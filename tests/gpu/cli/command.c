/* Tests `reblas doctor`, and runs each output kind of `reblas compile` on the GPU. */
#include "fragment_formats.h"

#include "commands.h"
#include "runtime.h"

#include <dlfcn.h>

#define COMPILE REBLAS_COMMAND "compile --extern-c "

static const char source[] = "__device__ double halve(double x) { return x / 2; }\n"
                             "__global__ void halve_one(double *x) { *x = halve(*x); }\n"
                             "#ifdef HOST\n"
                             "int half_of(int n) { double *x; cudaMallocManaged(&x, 8); *x = n;\n"
                             "  halve_one<<<1, 1>>>(x); cudaDeviceSynchronize(); return *x; }\n"
                             "#endif\n";

static const char *compile_source(const char *kind, const char *extra_options)
{
    write_scratch_file("my source.cu", source, strlen(source));
    RUN_CHECKED(COMPILE "-k %s -o 'my output' %s 'my source.cu'", kind, extra_options);
    return get_scratch_path("my output");
}

static void assert_runs_as_fragment(const char *kind)
{
    reblas_fragment fragment;
    double x[] = {3, 8};
    ASSERT_SUCCESS(reblas_fragment_read(&fragment, compile_source(kind, "")));
    ASSERT_SUCCESS(RUN_VECTORS(NULL, build_for_test(make_double_map(fragment, "halve")), 2, x, x));
    ck_assert(x[0] == 1.5 && x[1] == 4);
}

START_TEST(lto_ir_and_ptx_run) { assert_runs_as_fragment(_i ? "ptx" : "ltoir"); }
END_TEST

START_TEST(fatbin_runs) { assert_runs_as_fragment("fatbin"); }
END_TEST

START_TEST(cubin_runs)
{
    double *x = DOUBLES(DEVICE, 7);
    cudaLibrary_t library;
    cudaKernel_t kernel;
    const dim3 one = {1, 1, 1};
    OK(cudaLibraryLoadFromFile(&library, compile_source("cubin", ""), NULL, NULL, 0, NULL, NULL,
                               0));
    OK(cudaLibraryGetKernel(&kernel, library, "halve_one"));
    OK(cudaLaunchKernel(kernel, one, one, (void *[]){(void *)&x}, 0, NULL));
    ck_assert_double_eq(read_double(x), 3.5);
}
END_TEST

START_TEST(library_runs)
{
    void *library = dlopen(compile_source("library", "-DHOST"), RTLD_NOW);
    ck_assert_ptr_nonnull(library);
    ck_assert_int_eq(((int (*)(int))dlsym(library, "half_of"))(84), 42);
}
END_TEST

START_TEST(object_runs_in_an_executable)
{
    compile_source("object", "-DHOST");
    RUN_CHECKED("mv 'my output' half.o && echo 'int half_of(int); int main(void) { return "
                "half_of(84); }' >main.c && " COMPILE "-k executable main.c half.o");
    ck_assert_int_eq(run_shell("./main").status, 42);
}
END_TEST

START_TEST(doctor_runs_gpu_calls)
{
    const char *text = RUN_CHECKED("REBLAS_LOG=1 " REBLAS_COMMAND "doctor");
    ASSERT_CONTAINS(text, "GPU 0");
    ASSERT_CONTAINS(text, "libcublas.so.");
    ASSERT_CONTAINS(text, "2 * 3 = 6 and 2 + 3 = 5");
    ASSERT_CONTAINS(text, "own kernel");
}
END_TEST

SUITE(ON_GPU, REPEATED(lto_ir_and_ptx_run, 2), TEST_IF(fatbin_runs, has_nvcc), TEST(cubin_runs),
      TEST_IF(library_runs, has_nvcc), TEST_IF(object_runs_in_an_executable, has_nvcc),
      TEST(doctor_runs_gpu_calls))
