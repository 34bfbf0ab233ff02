/* The Fortran wrappers and the Fortran module, with the GPU hidden and with the GPU route
 * forced. */
#include "commands.h"
#include "shim_functions.h"

#include <complex.h>

static const char *const environments[] = {"CUDA_VISIBLE_DEVICES=", "REBLAS_ROUTE=gpu"};

static void assert_wrapper_output(const char *text)
{
    ASSERT_CONTAINS(text, "zdotc  11.0  -2.0\nsdot  25.0  2\n");
    ASSERT_CONTAINS(text, "arrays   3.0   3.0   2.0 -18.0  18.0\nerror  7\n");
}

static void assert_module_output(bool on_gpu)
{
    const struct command_result output = run_shell(
        "%s " CLIENT(
            "module") "%s >lines; status=$?; grep -c ': passed' lines; cat lines; exit $status",
        environments[on_gpu], on_gpu ? "device" : "");
    ASSERT_CONTAINS(output.text, on_gpu ? "\n21\nkinds" : "\n18\nkinds");
    /* The client's last call has an invalid argument and no `status` argument, so the client
     * stops. */
    ASSERT_CONTAINS(output.text, "reblas: reblas_gemv: invalid argument 1: trans");
    ck_assert_int_eq(output.status, 1);
}

START_TEST(thunking_wrappers_need_no_gpu)
{
    const char *text = RUN_CHECKED("%s " CLIENT("thunking"), environments[0]);
    assert_wrapper_output(text);
    ASSERT_CONTAINS(text, "reblas: cublas_dgemm_: invalid argument 8: lda = 1, expected >= 2");
}
END_TEST

START_TEST(thunking_and_device_wrappers_run_on_the_gpu)
{
    assert_wrapper_output(RUN_CHECKED("%s " CLIENT("thunking"), environments[1]));
    assert_wrapper_output(RUN_CHECKED(CLIENT("device_wrappers")));
}
END_TEST

START_TEST(device_wrappers_fail_to_start_without_a_gpu)
{
    ck_assert_int_eq(run_shell("%s " CLIENT("device_wrappers"), environments[0]).status, 1);
}
END_TEST

START_TEST(complex_result_goes_through_a_hidden_pointer)
{
    void (*dot)(double complex *, const int *, const void *, const int *, const void *,
                const int *) =
        get_shim_function(_i / 2 ? "libreblas_thunking_f2c.so" : "libreblas_thunking_intel.so",
                          _i % 2 ? "CUBLAS_ZDOTC" : "cublas_zdotc_");
    const double complex x = 1 + 2 * I, y = 3 + 4 * I;
    const int one = 1;
    double complex result = 0;
    dot(&result, &one, &x, &one, &y, &one);
    ck_assert(result == 11 - 2 * I);
}
END_TEST

START_TEST(single_precision_result_is_returned_as_double)
{
    const char *library = _i ? "libreblas_thunking_f2c.so" : "libreblas_thunking_real8.so";
    static const char *const names[] = {"cublas_sasum_", "cublas_snrm2_", "cublas_scasum_",
                                        "cublas_scnrm2_"};
    const double expected[] = {3, 3, 7, 5};
    const float x[] = {-3, 4};
    const int one = 1;
    for (int i = 0; i < COUNT_OF(names); ++i) {
        double (*reduce)(const int *, const float *, const int *) =
            get_shim_function(library, names[i]);
        ck_assert_double_eq(reduce(&one, x, &one), expected[i]);
    }
    double (*dot)(const int *, const float *, const int *, const float *, const int *) =
        get_shim_function(library, "cublas_sdot_");
    ck_assert_double_eq(dot(&one, x, &one, x + 1, &one), -12);
}
END_TEST

START_TEST(complex_arguments_need_only_the_alignment_of_fortran)
{
    void (*rotg)(double *, double *, double *, double *) =
        get_shim_function("libreblas_thunking.so", "cublas_zrotg_");
    _Alignas(16) double values[] = {0, 3, 0, 4, 0, 0, 0};
    rotg(values + 1, values + 3, values, values + 5);
    ck_assert_double_eq_tol(values[0] + values[1] + values[5], 6.4, 1e-14);
}
END_TEST

START_TEST(module_needs_no_gpu) { assert_module_output(false); }
END_TEST

START_TEST(module_runs_on_the_gpu) { assert_module_output(true); }
END_TEST

static bool has_module_and_compiler(void)
{
    return run_shell("test -e \"$BUILD/modules/reblas.mod\" && gfortran --version").status == 0;
}

START_TEST(module_has_every_public_function)
{
    ASSERT_CONTAINS(
        RUN_CHECKED("nm -D --defined-only \"$BUILD/lib/libreblas.so.1\" | "
                    "sed -n 's/.* T \\(.*\\)@@REBLAS_1$/use reblas, only: \\1/p' | tee all.f90"),
        "only: reblas_status_name\n");
    RUN_CHECKED("echo end >>all.f90 && gfortran -fsyntax-only -I\"$BUILD/modules\" all.f90");
}
END_TEST

START_TEST(conjugate_gradient_example_converges)
{
    ASSERT_CONTAINS(RUN_CHECKED("\"$BUILD/examples/conjugate_gradient\" 300"), "converged");
}
END_TEST

START_TEST(example_of_the_compile_driver_runs)
{
    const char *text = RUN_CHECKED("\"$BUILD/examples/compiled_function\" && test -s cube.ltoir");
    ASSERT_CONTAINS(text, has_gpu() ? "/cube.ltoir\ncubes  1.0  8.0 27.0\n" : "/cube.ltoir\n");
}
END_TEST

SUITE(ON_HOST, TEST(example_of_the_compile_driver_runs), TEST(thunking_wrappers_need_no_gpu),
      TEST_IF(thunking_and_device_wrappers_run_on_the_gpu, has_gpu),
      TEST(device_wrappers_fail_to_start_without_a_gpu),
      REPEATED(complex_result_goes_through_a_hidden_pointer, 4),
      REPEATED(single_precision_result_is_returned_as_double, 2),
      TEST(complex_arguments_need_only_the_alignment_of_fortran), TEST(module_needs_no_gpu),
      TEST_IF(module_runs_on_the_gpu, has_gpu),
      TEST_IF(module_has_every_public_function, has_module_and_compiler),
      TEST(conjugate_gradient_example_converges))
