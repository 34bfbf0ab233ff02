"""Calls cuBLAS through an old CuPy's bindings and CUDA runtime, with exact integer results.

This client does not import NumPy, so it needs only the Python version that the bindings require.
"""

import random
import struct
import sys
import time
from array import array
from itertools import product

from cupy_backends.cuda.api import runtime
from cupy_backends.cuda.libs import cublas

N, T, LEFT, LOWER, UNIT, TO_DEVICE, TO_HOST, DEFAULT_ALGORITHM = 0, 1, 0, 0, 1, 1, 2, -1
COMPUTE_32F = 68
FORMATS = {"h": "e", "s": "f", "d": "d", "c": "ff", "z": "dd", "int": "i", "pointer": "Q"}
DATA_TYPES = {"s": 0, "d": 1, "h": 2, "c": 4, "z": 5}
pass_flags = []


class Array:
    """An array with a host copy at the address `host` and a device copy at `device`."""

    def __init__(self, kind, values):
        self.is_complex = len(FORMATS[kind]) == 2
        parts = [p for x in values for p in (x.real, x.imag)] if self.is_complex else values
        self.format = f"{len(parts)}{FORMATS[kind][0]}"
        self.bytes = array("B", struct.pack(self.format, *parts))
        self.host, self.size = self.bytes.buffer_info()
        self.device = runtime.malloc(self.size)
        runtime.memcpy(self.device, self.host, self.size, TO_DEVICE)

    def read_host(self):
        parts = struct.unpack(self.format, self.bytes)
        return list(map(complex, parts[::2], parts[1::2]) if self.is_complex else parts)

    def download(self):
        runtime.memcpy(self.host, self.device, self.size, TO_HOST)
        return self.read_host()

    def make_pointer_array(self, count):
        stride = self.size // count
        return Array("pointer", [self.device + i * stride for i in range(count)]).device


def random_integers(kind, count):
    return random.choices((-1, 0, 1, 1j, 1 - 1j) if kind in "cz" else (-1, 0, 1), k=count)


def multiply_batched(a, b, m, n, k):
    """Returns the batched product. `a` and `b` are flat lists of column-major matrices."""
    return [
        sum(a[(batch_index * k + p) * m + i] * b[(batch_index * n + j) * k + p] for p in range(k))
        for batch_index, j, i in product(range(len(a) // (m * k)), range(n), range(m))
    ]


def transpose(a, rows):
    return [x for i in range(rows) for x in a[i::rows]]


def random_unit_lower(kind, n):
    a = random_integers(kind, n * n)
    return [a[j * n + i] if i > j else int(i == j) for j, i in product(range(n), repeat=2)]


def check_routine(name, arguments, read_result, expected):
    try:
        getattr(cublas, name)(handle, *arguments)
        actual = read_result()
        mismatch = actual != expected and f"{actual[:4]}..., expected {expected[:4]}..."
    except Exception as error:
        mismatch = repr(error)
    pass_flags.append(not mismatch)
    if mismatch:
        print("FAILED", name, [x for x in arguments if x < 1 << 20], mismatch)


def check_level_1(t, n):
    xs, ys = random_integers(t, n), random_integers(t, n)
    x, y, two, result = Array(t, xs), Array(t, ys), Array(t, [2]), Array(t, [99])
    dot = sum(p.conjugate() * q for p, q in zip(xs, ys, strict=True))
    name = t + ("dotc" if t in "cz" else "dot")
    check_routine(name, (n, x.device, 1, y.device, 1, result.host), result.read_host, [dot])
    sizes, index = [abs(p.real) + abs(p.imag) for p in xs], Array("int", [0])
    check_routine(
        f"i{t}amax", (n, x.device, 1, index.host), index.read_host, [sizes.index(max(sizes)) + 1]
    )
    sums = [2 * p + q for p, q in zip(xs, ys, strict=True)]
    check_routine(t + "axpy", (n, two.host, x.device, 1, y.device, 1), y.download, sums)
    check_routine(t + "scal", (n, two.host, x.device, 1), x.download, [2 * p for p in xs])


def check_gemm_and_gemv(t, m, n, k, batch):
    a_values, b_values = random_integers(t, batch * m * k), random_integers(t, batch * k * n)
    expected = multiply_batched(a_values, b_values, m, n, k)
    a, b = Array(t, a_values), Array(t, b_values)
    scalar = "s" if t == "h" else t
    one, zero = Array(scalar, [1]), Array(scalar, [0])
    data_type = DATA_TYPES[t]

    def check_output(name, leading, make_trailing, count):
        c = Array(t, [99] * count)
        check_routine(name, (*leading, zero.host, *make_trailing(c)), c.download, expected[:count])

    sizes = N, N, m, n, k, one.host
    # CUDA 11 gave the compute type an enumeration of its own.
    compute_types = [DATA_TYPES[scalar]] + [COMPUTE_32F] * (version >= 11000 and scalar == "s")
    for compute_type in compute_types:
        trailing = compute_type, DEFAULT_ALGORITHM
        leading = *sizes, a.device, data_type, m, b.device, data_type, k
        check_output(
            "gemmEx", leading, lambda c, end=trailing: (c.device, data_type, m, *end), m * n
        )
        leading = *sizes, a.device, data_type, m, m * k, b.device, data_type, k, k * n
        check_output(
            "gemmStridedBatchedEx",
            leading,
            lambda c, end=trailing: (c.device, data_type, m, m * n, batch, *end),
            len(expected),
        )
    if t == "h":
        return
    check_output(
        t + "gemv", (N, m, k, one.host, a.device, m, b.device, 1), lambda c: (c.device, 1), m
    )
    a_transposed = Array(t, transpose(a_values[: m * k], m))
    leading = T, *sizes[1:], a_transposed.device, k, b.device, k
    check_output(t + "gemm", leading, lambda c: (c.device, m), m * n)
    leading = *sizes, a.make_pointer_array(batch), m, b.make_pointer_array(batch), k
    check_output(
        t + "gemmBatched", leading, lambda c: (c.make_pointer_array(batch), m, batch), len(expected)
    )


def check_solvers(t, n, batch):
    triangles = [x for _ in range(batch) for x in random_unit_lower(t, n)]
    solution = random_integers(t, batch * n * 2)
    rhs = multiply_batched(triangles, solution, n, 2, n)
    a, b, one = Array(t, triangles), Array(t, rhs), Array(t, [1])
    arguments = LEFT, LOWER, N, UNIT, n, 2, one.host, a.device, n, b.device, n
    check_routine(t + "trsm", arguments, b.download, solution[: 2 * n] + rhs[2 * n :])

    # An upper triangular matrix needs no row interchange, and equals its own U factor.
    starts = range(0, len(triangles), n * n)
    upper_triangles = [
        x for start in starts for x in transpose(triangles[start : start + n * n], n)
    ]
    a, b = Array(t, upper_triangles), Array(t, multiply_batched(upper_triangles, solution, n, 2, n))
    pivots, info = Array("int", [0] * n * batch), Array("int", [1] * batch)
    arguments = n, a.make_pointer_array(batch), n, pivots.device, info.device, batch
    check_routine(t + "getrfBatched", arguments, pivots.download, list(range(1, n + 1)) * batch)
    arguments = (
        N,
        n,
        2,
        a.make_pointer_array(batch),
        n,
        pivots.device,
        b.make_pointer_array(batch),
        n,
        info.host,
        batch,
    )
    check_routine(t + "getrsBatched", arguments, b.download, solution)


random.seed(1)
start = time.perf_counter()
handle = cublas.create()
version = cublas.getVersion(handle)
for t in "hsdcz":
    check_gemm_and_gemv(t, 5, 3, 7, 20)
    check_gemm_and_gemv(t, 70, 40, 33, 2)
for t in "sdcz":
    check_level_1(t, 10_007)
    check_solvers(t, 9, 20)
cublas.destroy(handle)
print(
    f"CuPy on cuBLAS version {version}:",
    f"{len(pass_flags)} cases, {pass_flags.count(False)} wrong;",
    f"{time.perf_counter() - start:.1f} s",
)
sys.exit(not all(pass_flags))
