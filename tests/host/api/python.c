/* The Python package, on the arrays of each installed array library. */
#include "commands.h"
#include "loader/search.h"
#include "suite.h"

#define WITH_PACKAGE "PYTHONPATH=\"$BUILD/tests/python\" " PYTHON

static bool has_numpy(void) { return run_shell(PYTHON "-c 'import numpy'").status == 0; }
static bool has_torch(void) { return run_shell(PYTHON "-c 'import torch'").status == 0; }
static bool has_cupy_on_gpu(void) { return has_gpu() && has_python_module("cupy"); }
static bool has_torch_on_gpu(void) { return has_gpu() && has_python_module("torch"); }

static void assert_client_passes(const char *library)
{
    ASSERT_CONTAINS(RUN_CHECKED(WITH_PACKAGE CLIENT("package_client.py") "%s", library),
                    "passed\n");
}

START_TEST(accepts_numpy_arrays) { assert_client_passes("numpy"); }
END_TEST

START_TEST(accepts_cupy_arrays) { assert_client_passes("cupy"); }
END_TEST

START_TEST(accepts_torch_tensors) { assert_client_passes("torch"); }
END_TEST

START_TEST(accepts_torch_tensors_on_the_host) { assert_client_passes("torch cpu"); }
END_TEST

START_TEST(example_runs)
{
    const char *text = RUN_CHECKED(WITH_PACKAGE "\"$BUILD/examples/arrays.py\"");
    ASSERT_CONTAINS(text,
                    has_gpu() ? "[14.0, 50.0]]\ndifferences = [3.0, 3.0, 3.0]" : "[14.0, 50.0]]");
}
END_TEST

static const char *run_after_preload(const char *statements)
{
    return RUN_CHECKED("REBLAS_REPORT=1 " WITH_PACKAGE "-c 'import reblas; reblas.preload(); %s'",
                       statements);
}

START_TEST(preload_intercepts_numpy)
{
    const char *text =
        run_after_preload("import numpy as n; print((n.ones((9, 7)) @ n.ones((7, 8))).sum())");
    ASSERT_CONTAINS(text, "504.0");
    ASSERT_CONTAINS(text, "cblas_dgemm");
}
END_TEST

START_TEST(preload_intercepts_torch)
{
    const char *text = run_after_preload(
        "import torch; a = torch.ones(99, 3, 3).cuda(); print(a.bmm(a).sum().item())");
    ASSERT_CONTAINS(text, "2673.0");
    ASSERT_CONTAINS(text, "own kernel");
}
END_TEST

START_TEST(preload_intercepts_each_soname_and_child_processes)
{
    const char *text = run_after_preload(
        "import ctypes as c, os; print(c.CDLL(\"libcublasLt.so.11\").cublasLtGetVersion(), "
        "c.CDLL(\"" CUDA_SONAME(
            "libcublasLt") "\", os.RTLD_NOLOAD).cublasLtGetVersion() // 10000, "
                           "c.CDLL(None).cublasLtGetVersion() // 10000, flush=True); "
                           "os.system(\"$BUILD/tests/clients/loader_probe open libcublas.so.10 "
                           "call cublasGetCudartVersion\")");
    ASSERT_CONTAINS(text, "111103 " CUDA_MAJOR_TEXT " " CUDA_MAJOR_TEXT "\n");
    ASSERT_CONTAINS(text, "cublasGetCudartVersion = 10020\n");
}
END_TEST

START_TEST(late_preload_is_rejected)
{
    ASSERT_CONTAINS(run_shell(WITH_PACKAGE "-c 'import numpy, reblas; reblas.preload()'").text,
                    "before numpy is imported");
}
END_TEST

SUITE(ON_HOST, TEST_IF(accepts_numpy_arrays, has_numpy),
      TEST_IF(accepts_cupy_arrays, has_cupy_on_gpu),
      TEST_IF(accepts_torch_tensors, has_torch_on_gpu),
      TEST_IF(accepts_torch_tensors_on_the_host, has_torch), TEST_IF(example_runs, has_numpy),
      TEST_IF(preload_intercepts_numpy, has_numpy),
      TEST_IF(preload_intercepts_torch, has_torch_on_gpu),
      TEST_IF(preload_intercepts_each_soname_and_child_processes, has_numpy),
      TEST_IF(late_preload_is_rejected, has_numpy))
