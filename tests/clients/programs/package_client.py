"""Tests the Python package against NumPy, on the arrays of the library that argv[1] names.

After `torch`, a second argument of `cpu` keeps the tensors on the host.
"""

import copy
import gc
import importlib
import itertools
import pickle
import sys
import threading

import numpy
from numpy.testing import assert_array_equal, assert_raises_regex

import reblas

library_name = sys.argv[1]
library = importlib.import_module(library_name)
on_gpu = library_name != "numpy" and sys.argv[2:] != ["cpu"]
generator = numpy.random.default_rng(8)


def random_integers(dtype, *shape):
    values = generator.integers(-3, 4, shape)
    if numpy.dtype(dtype).kind == "c":
        values = values + 1j * generator.integers(-3, 4, shape)
    values = values.astype(dtype)
    if library_name == "torch":
        return library.from_numpy(values).to("cuda" if on_gpu else "cpu")
    return library.asarray(values)


def copy_to_host(array):
    return +(
        array.cpu().numpy()
        if library_name == "torch"
        else array.get()
        if library_name == "cupy"
        else array
    )


def random_vector(dtype, n, stride):
    stride = abs(stride) if library_name == "torch" else stride
    return random_integers(dtype, n * abs(stride))[::stride]


def random_matrix(dtype, rows, columns, is_row_major):
    if is_row_major:
        return random_integers(dtype, rows, columns + 2)[:, 1:-1]
    return random_matrix(dtype, columns, rows, True).T


def check_level_1(dtype, alpha):
    for n, incx, incy in itertools.product((0, 1, 37), (1, -2), (3, -1)):
        x, y = random_vector(dtype, n, incx), random_vector(dtype, n, incy)
        host_x, host_y = copy_to_host(x), copy_to_host(y)
        assert reblas.dot(x, y) == (host_x * host_y).sum()
        norm = numpy.linalg.norm(host_x.astype(complex))
        assert abs(reblas.nrm2(x) - norm) <= 2 * float(numpy.finfo(dtype).eps) * norm
        reblas.axpy(alpha, x, y)
        reblas.scal(alpha, x)
        assert_array_equal(copy_to_host(y), host_y + alpha * host_x)
        assert_array_equal(copy_to_host(x), alpha * host_x)


def check_gemm_and_gemv(dtype, alpha):
    shapes = [(5, 3, 7), (1, 4, 2), (4, 1, 2), (3, 2, 1), (1, 1, 1), (3, 2, 0), (0, 2, 3)]
    for (m, n, k), *orders in itertools.product(shapes, *[(False, True)] * 3):
        a, b, c = map(random_matrix, [dtype] * 3, (m, k, m), (k, n, n), orders)
        expected = alpha * numpy.einsum(
            "ik,kj", copy_to_host(a), copy_to_host(b)
        ) + 3 * copy_to_host(c)
        reblas.gemm(a, b, c, alpha, 3)
        assert_array_equal(copy_to_host(c), expected)
        if dtype != "float16":
            x, y = (
                random_vector(dtype, k, -1 if orders[1] else 2),
                random_vector(dtype, m, -2 if orders[2] else 1),
            )
            expected = alpha * numpy.einsum(
                "ik,k", copy_to_host(a), copy_to_host(x)
            ) + 3 * copy_to_host(y)
            reblas.gemv(a, x, y, alpha, 3)
            assert_array_equal(copy_to_host(y), expected)


def check_invalid_arguments():
    x, square = numpy.ones(4), numpy.ones((4, 4))
    for error, message, call, *arguments in [
        (ValueError, "do not match", reblas.axpy, 1, x, x[:3]),
        (ValueError, "do not match", reblas.dot, x, x.astype("f")),
        (ValueError, "read-only", reblas.scal, 2, numpy.frombuffer(bytes(8))),
        (ValueError, "stride of 0", reblas.nrm2, numpy.broadcast_to(1.0, 3)),
        (ValueError, "contiguous", reblas.gemv, square[::2, ::2], x[:2], x[2:]),
        (TypeError, "real scalars", reblas.scal, 1j, x),
        (TypeError, "no type for >f8", reblas.nrm2, x.astype(">f8")),
        (TypeError, "mask", reblas.nrm2, numpy.ma.masked_array(x, [0, 1, 0, 0])),
        (ValueError, "not aligned", reblas.nrm2, numpy.frombuffer(bytes(17), offset=1)),
        (TypeError, "a list is not", reblas.nrm2, [1.0]),
        (reblas.Error, "reblas_nrm2", reblas.nrm2, x.astype("i")),
    ]:
        assert_raises_regex(error, message, call, *arguments)
    assert_array_equal(x, 1)


def check_overlaps():
    """Each pair of views of one matrix is rejected or gives the same result as copies would."""
    offsets = itertools.product((0, 1, 2), repeat=2)
    indices = numpy.arange(16).reshape(4, 4)
    blocks = [lambda base, i=i, j=j: base[i : i + 2, j : j + 2] for i, j in offsets]
    blocks.append(lambda base: base[:2, :2].T)
    vectors = [lambda base, j=j: base[:, j] for j in (0, 3)]
    vectors += [lambda base, i=i: base.reshape(-1)[i : i + 4] for i in (0, 1, 4, 12)]
    if library_name != "torch":
        vectors += [lambda base: base[0, ::-1], lambda base: base[::-1, 0]]
    square = random_integers("float64", 2, 2)
    host_square, add = copy_to_host(square), reblas.Map("x + 1")
    calls = [
        (blocks, False, lambda x, y: reblas.gemm(x, square, y), lambda x, y: x @ host_square),
        (blocks, False, lambda x, y: reblas.gemm(square, x, y), lambda x, y: host_square @ x),
        (vectors, True, lambda x, y: reblas.axpy(2, x, y), lambda x, y: y + 2 * x),
    ]
    if on_gpu:
        calls.append((blocks, True, lambda x, y: add(x, out=y), lambda x, y: x + 1))
    for views, may_be_in_place, call, reference in calls:
        for source, target in itertools.product(views, repeat=2):
            base = random_integers("float64", 4, 4)
            expected = copy_to_host(base)
            has_overlap = numpy.isin(source(indices), target(indices)).any()
            if has_overlap and not (may_be_in_place and source is target):
                assert_raises_regex(ValueError, "overlaps", call, source(base), target(base))
            else:
                call(source(base), target(base))
                target(expected)[...] = reference(source(expected), target(expected))
            assert_array_equal(copy_to_host(base), expected)
    x = random_vector("float64", 2, 1)
    assert_raises_regex(ValueError, "overlaps", reblas.gemv, square, x, x)
    assert_raises_regex(ValueError, "overlaps", reblas.gemv, square, x, square[0])
    assert_raises_regex(ValueError, "overlaps", reblas.Reduction(), square, out=square[0])


def check_scalar_in_an_array():
    x, factors = random_vector("float64", 5, 1), random_vector("float64", 2, 1)
    factors[0] = 3
    expected = 3 * copy_to_host(x)
    reblas.scal(factors[0], x)
    assert_array_equal(copy_to_host(x), expected)


def check_torch_tensors():
    x, z = random_vector("float64", 5, 1), random_vector("complex128", 5, 1)
    for message, tensor in [
        ("lazy", z.conj()),
        ("lazy", z.conj().imag),
        ("dense", x.to_sparse()),
        ("expected cpu or cuda", x.to("meta")),
    ]:
        assert_raises_regex(ValueError, message, reblas.nrm2, tensor)
    weights = library.ones_like(x, requires_grad=True)
    assert_raises_regex(ValueError, "gradient", reblas.scal, 2, weights)
    with library.no_grad():
        reblas.axpy(2, x, weights)
    assert_array_equal(copy_to_host(weights.detach()), 1 + 2 * copy_to_host(x))
    loss = (weights * x).sum()
    reblas.scal(2, x)
    assert_raises_regex(RuntimeError, "inplace operation", loss.backward)
    with library.inference_mode():
        inference_tensor = library.ones_like(x)
        reblas.scal(2, inference_tensor)
        assert_array_equal(copy_to_host(inference_tensor), 2)


def check_pinned_arrays():
    """Each call is queued after a long matmul, and the host accesses the array on return."""
    large_matrix, on_device = (
        random_integers("float64", 4096, 4096),
        random_vector("float64", 1000, 1),
    )
    if library_name == "torch":
        pinned = library.empty(1000, dtype=library.float64, pin_memory=True)
        values = pinned.numpy()
    else:
        pinned = values = importlib.import_module("cupyx").empty_pinned(1000)
    for value in (1, 2, 3):
        values[:], on_device[:] = value, 0
        large_matrix @ large_matrix
        reblas.scal(2, pinned)
        assert_array_equal(values, 2 * value)
        large_matrix @ large_matrix
        reblas.axpy(1, pinned, on_device)
        values[:] = -1
        assert_array_equal(copy_to_host(on_device), 2 * value)


def check_copies_of_programs():
    x, original = random_vector("float64", 5, 1), reblas.Map("x + 1")
    expected = copy_to_host(x) + 3
    original(x, out=x)
    copies = copy.copy(original), pickle.loads(pickle.dumps(original))
    del original
    gc.collect()
    for program in copies:
        program(x, out=x)
    assert_array_equal(copy_to_host(x), expected)


def check_programs():
    x, y, out = (
        random_matrix("float32", 6, 5, False),
        random_vector("int32", 5, -2),
        random_matrix("float64", 6, 5, True),
    )
    reblas.Map("x * y + 1")(x, y, out=out)
    assert_array_equal(copy_to_host(out), copy_to_host(x) * copy_to_host(y) + 1)
    reblas.Reduction("x * x", "max(a, b)", "0")(x, out=y)
    assert_array_equal(copy_to_host(y), (copy_to_host(x) ** 2).max(axis=0))
    assert_raises_regex(reblas.Error, "unknown", reblas.Map("unknown"), x, out=out)


def check_streams():
    """On a non-default stream, a long matmul delays the write to `x` that reblas.dot reads."""
    x, large_matrix = random_vector("float64", 1000, 1), random_integers("float64", 4096, 4096)
    library.cuda.synchronize() if library_name == "torch" else library.cuda.Device().synchronize()
    stream = (
        library.cuda.stream(library.cuda.Stream())
        if library_name == "torch"
        else library.cuda.Stream(non_blocking=True)
    )
    for value in (1, 2, 3):
        with stream:
            large_matrix @ large_matrix
            x[:] = value
            assert reblas.dot(x, x) == 1000 * value**2


for dtype in ("float16", "float32", "float64", "complex64", "complex128"):
    if dtype != "float16" or on_gpu:
        alpha = 2 - 1j if "complex" in dtype else 2
        check_level_1(dtype, alpha)
        check_gemm_and_gemv(dtype, alpha)
check_invalid_arguments()
check_overlaps()
check_scalar_in_an_array()
if library_name == "torch":
    check_torch_tensors()
results = []
thread = threading.Thread(target=lambda: results.append(reblas.nrm2(numpy.array([3.0, 4.0]))))
thread.start()
thread.join()
assert results == [5]
if on_gpu:
    check_programs()
    check_copies_of_programs()
    check_pinned_arrays()
    check_streams()
print("passed")
