/* Fails each allocation in turn, in every operation that needs no GPU. */
#include "commands.h"
#include "fault_injection.h"
#include "programs.h"
#include "shim_functions.h"

#include <stdlib.h>

/* Evaluates `call` only if no earlier step has failed. */
#define STEP(call) (status = status ? status : (call))

static const double one = 1;

/* The first round also creates the process-wide state, so leaks are counted over the second round,
 * which starts with an empty cache again. */
static void assert_handles_allocation_failures(tested_operation *operation, void *context)
{
    int failure_count = fail_each_allocation(operation, context);
    const int initial_block_count = count_live_allocations();
    RUN_CHECKED("rm -rf cache");
    failure_count += fail_each_allocation(operation, context);
    ck_assert_int_gt(failure_count, 0);
    ck_assert_int_eq(count_live_allocations(), initial_block_count);
    printf("%d allocations failed\n", failure_count);
}

static reblas_status run_native_gemm(void *unused)
{
    (void)unused;
    reblas_context context = NULL;
    reblas_status status = reblas_context_create(&context);
    double a = 2, c = 1;
    STEP(reblas_gemm(context, REBLAS_R_64F, 0, 0, 1, 1, 1, &one, &a, 1, &a, 1, &one, &c, 1));
    ck_assert_double_eq(c, status ? 1 : 5);
    OK(reblas_context_destroy(context));
    return status;
}

START_TEST(native_call_with_log_and_report)
{
    setenv("REBLAS_LOG", get_scratch_path("log"), 1);
    setenv("REBLAS_REPORT", get_scratch_path("report"), 1);
    assert_handles_allocation_failures(run_native_gemm, NULL);
}
END_TEST

static reblas_status run_host_dgemm(void *function)
{
    fortran_dgemm *dgemm = function;
    const int n = 1;
    double a = 2, c = 1;
    dgemm("N", "N", &n, &n, &n, &one, &a, &n, &a, &n, &one, &c, &n);
    ck_assert_double_eq(c, 5);
    return REBLAS_SUCCESS;
}

START_TEST(host_dgemm_result_is_correct)
{
    RUN_CHECKED("echo NVBLAS_CPU_BLAS_LIB libopenblas.so.0 >nvblas.conf");
    setenv("NVBLAS_CONFIG_FILE", get_scratch_path("nvblas.conf"), 1);
    assert_handles_allocation_failures(run_host_dgemm,
                                       get_shim_function("reblas/libreblas_blas.so", "dgemm_"));
}
END_TEST

static reblas_status query_cublas_version(void *function)
{
    int major = 0;
    const reblas_status status = ((int (*)(int, int *))function)(0, &major);
    ck_assert_int_eq(major, status ? 0 : REBLAS_CUDA_MAJOR);
    return status;
}

START_TEST(search_for_cublas)
{
    assert_handles_allocation_failures(
        query_cublas_version, get_shim_function("reblas/libcublas.so", "cublasGetProperty"));
}
END_TEST

static reblas_status make_fragment(reblas_fragment *fragment)
{
    reblas_status status = reblas_fragment_read(fragment, get_scratch_path("user.cu"));
    STEP(reblas_fragment_add_header(*fragment, "two.h", "#define TWO 2"));
    STEP(reblas_fragment_add_include_path(*fragment, get_scratch_path("headers")));
    return STEP(reblas_fragment_define(*fragment, "FOUR", "4"));
}

static void write_source(const char *function)
{
    RUN_CHECKED("mkdir -p headers && echo '#define THREE 3' >headers/three.h && printf '%%s\\n' "
                "'#include \"two.h\"' '#include <three.h>' '" DEVICE_FUNCTION "%s' >user.cu",
                function);
}

static reblas_status build_program(void *kind_pointer)
{
    const reblas_program_kind kind = *(reblas_program_kind *)kind_pointer;
    reblas_fragment fragment = NULL;
    reblas_program program = NULL;
    reblas_tensor tensor = NULL;
    reblas_status status = make_fragment(&fragment);
    STEP(reblas_tensor_create(&tensor, REBLAS_R_32F, 0, NULL, NULL, &one));
    STEP(reblas_program_create(&program, kind));
    STEP(reblas_program_add_fragment(program, fragment));
    for (int i = 0; i < 3; ++i)
        STEP(reblas_program_add_argument(program, i < 2 ? REBLAS_INPUT : REBLAS_OUTPUT,
                                         REBLAS_R_32F));
    STEP(reblas_program_set_function(program, REBLAS_TRANSFORM, "f"));
    if (kind != REBLAS_MAP)
        STEP(reblas_program_set_expression(program, REBLAS_FINISH, "-a",
                                           kind == REBLAS_PRODUCT ? "a, row, column" : "a"));
    STEP(reblas_program_build(program, 90));
    OK(reblas_tensor_destroy(tensor) || reblas_program_destroy(program) ||
       reblas_fragment_release(fragment));
    return status;
}

START_TEST(program_of_each_kind)
{
    write_source("float f(float x, float y) { return TWO * x + THREE * y + FOUR; }");
    assert_handles_allocation_failures(build_program, &_i);
}
END_TEST

static reblas_status save_and_load_plan(void *unused)
{
    (void)unused;
    reblas_fragment fragment = NULL;
    reblas_program loop = NULL, loaded = NULL;
    reblas_status status = make_fragment(&fragment);
    STEP(reblas_program_create(&loop, REBLAS_LOOP));
    STEP(reblas_program_add_fragment(loop, fragment));
    STEP(reblas_program_add_argument(loop, REBLAS_INDEX, REBLAS_R_64I));
    STEP(reblas_loop_add_array(loop, REBLAS_OUT, REBLAS_R_32F, 7));
    STEP(reblas_loop_set_bounds(loop, 1, 7, 2));
    STEP(reblas_program_set_function(loop, REBLAS_BODY, "f"));
    STEP(reblas_loop_save(loop, get_scratch_path("plan")));
    STEP(reblas_loop_load(&loaded, get_scratch_path("plan")));
    STEP(reblas_loop_save(loaded, get_scratch_path("plan")));
    OK(reblas_program_destroy(loaded) || reblas_program_destroy(loop) ||
       reblas_fragment_release(fragment));
    RUN_CHECKED("test ! -e expected || cmp plan expected");
    return status;
}

START_TEST(saved_plan_is_never_partial)
{
    write_source("void f(long i, float *x) { x[i] = TWO + THREE + FOUR; }");
    RUN_CHECKED("rm -f expected");
    ASSERT_SUCCESS(save_and_load_plan(NULL));
    RUN_CHECKED("cp plan expected");
    assert_handles_allocation_failures(save_and_load_plan, NULL);
}
END_TEST

static reblas_status compile_file(void *unused)
{
    (void)unused;
    reblas_build build = NULL;
    const char *path;
    reblas_status status = reblas_build_create(&build, REBLAS_PTX);
    STEP(reblas_build_add_file(build, get_scratch_path("user.cu")));
    STEP(reblas_build_set(build, REBLAS_ARCHITECTURE, "90"));
    STEP(reblas_build_set(build, REBLAS_DEFINE, "FOUR=4"));
    STEP(reblas_build_set(build, REBLAS_INCLUDE_FOLDER, get_scratch_path("headers")));
    STEP(reblas_build_set(build, REBLAS_TARGET_FOLDER, get_scratch_path("output")));
    STEP(reblas_build_run(build, &path));
    OK(reblas_build_destroy(build));
    RUN_CHECKED("test ! -e expected || diff -r output expected");
    return status;
}

START_TEST(compiled_file_is_never_partial)
{
    write_source("int f() { return TWO + THREE + FOUR; }");
    RUN_CHECKED("echo '#define TWO 2' >two.h");
    RUN_CHECKED("rm -rf expected");
    ASSERT_SUCCESS(compile_file(NULL));
    RUN_CHECKED("cp -r output expected");
    assert_handles_allocation_failures(compile_file, NULL);
}
END_TEST

static void count_command(const char *text, void *count) { *(int *)count += *text != '\0'; }

/* Expects two commands: the host compiler's options, then nvcc's command line. */
static reblas_status list_commands(void *build)
{
    const char *path;
    int command_count = 0;
    reblas_status status = reblas_build_set_listeners(build, count_command, NULL, &command_count);
    STEP(reblas_build_run(build, &path));
    ck_assert(status || command_count == 2);
    return status;
}

START_TEST(successful_dry_run_reports_every_command)
{
    reblas_build build;
    ASSERT_SUCCESS(reblas_build_create(&build, REBLAS_OBJECT) ||
                   reblas_build_add_source(build, "user.cu", "") ||
                   reblas_build_set(build, REBLAS_ARCHITECTURE, "90") ||
                   reblas_build_set(build, REBLAS_TOOLKIT, get_scratch_path("toolkit")) ||
                   reblas_build_set_flag(build, REBLAS_DRY_RUN, 1));
    assert_handles_allocation_failures(list_commands, build);
    OK(reblas_build_destroy(build));
}
END_TEST

SUITE(ON_HOST, TEST(native_call_with_log_and_report), TEST(host_dgemm_result_is_correct),
      TEST(search_for_cublas), REPEATED(program_of_each_kind, REBLAS_LOOP),
      TEST(saved_plan_is_never_partial), TEST(compiled_file_is_never_partial),
      TEST(successful_dry_run_reports_every_command))
