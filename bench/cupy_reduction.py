"""Times a reduction of 1,000 floats with a host result, from Python: reblas against CuPy."""

import ctypes
import statistics
import timeit
from pathlib import Path

import cupy

N, CALL_COUNT, FLOAT = 1000, 500, 0
reblas = ctypes.CDLL(str(Path(__file__).parent / "../../lib/libreblas.so.1"))
x, y = cupy.arange(N, dtype="f"), cupy.ones(N, dtype="f")
kernel = cupy.ReductionKernel("T x, T y", "T z", "(x - y) * (x - y)", "a + b", "z = a", "0")
program, result, length = ctypes.c_void_p(), ctypes.c_float(), ctypes.c_int64(N)
data = (ctypes.c_void_p * 3)(x.data.ptr, y.data.ptr, ctypes.addressof(result))
assert not reblas.reblas_reduction_create(
    ctypes.byref(program), 2, FLOAT, FLOAT, b"(x - y) * (x - y)", None, None
)


def run_cupy():
    return kernel(x, y).item()


def run_reblas():
    assert not reblas.reblas_program_run_vectors(None, program, length, 3, data)
    return result.value


assert abs(run_cupy() / run_reblas() - 1) < 1e-5
bursts = [
    [timeit.timeit(function, number=CALL_COUNT) / CALL_COUNT for function in (run_cupy, run_reblas)]
    for _ in range(5)
]
cupy_us, reblas_us = (1e6 * statistics.median(times) for times in zip(*bursts, strict=True))
print(f"\nA reduction of {N} floats from Python, with a host result\ntarget: 3x CuPy")
print(f"CuPy {cupy_us:.2f} us, reblas {reblas_us:.2f} us, ratio {cupy_us / reblas_us:.2f}")
