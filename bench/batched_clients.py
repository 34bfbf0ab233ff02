"""Times PyTorch or CuPy on a million small matrices: batched_clients.py torch|cupy."""

import importlib
import sys
import timeit

library = importlib.import_module(sys.argv[1])
is_torch = sys.argv[1] == "torch"
synchronize = library.cuda.synchronize if is_torch else library.cuda.runtime.deviceSynchronize


def measure_us(call, *operands):
    def run_burst():
        for _ in range(5):
            call(*operands)
        synchronize()

    run_burst()
    return min(timeit.repeat(run_burst, number=1, repeat=3)) / 5 * 1e6


for n in (3, 8):
    shape = (10**6, n, n)
    a = library.rand(shape, device="cuda") if is_torch else library.random.rand(*shape, dtype="f")
    matmul = library.bmm if is_torch else library.matmul
    print(f"{sys.argv[1]} {matmul.__name__} {n}x{n}: {measure_us(matmul, a, a):.0f} us")
    if is_torch:
        invertible = a + n * library.eye(n, device="cuda")
        print(f"torch linalg.inv {n}x{n}: {measure_us(library.linalg.inv, invertible):.0f} us")
