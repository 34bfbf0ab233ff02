"""An old cuSOLVER's factorizations, through CuPy's bindings, against NumPy. Argument: RECORD."""

import sys
from functools import partial

import cases
import numpy
from cupy_backends.cuda.api import runtime
from cupy_backends.cuda.libs import cusolver

N, LOWER, WITH_VECTORS, TO_DEVICE, TO_HOST = 0, 0, 1, 1, 2
COMPLEX_NAMES = {"orgqr": "ungqr", "syevd": "heevd"}
handle = cusolver.create()


class Array:
    def __init__(self, values):
        self.copy = numpy.array(values, order="F")
        self.dtype, self.n = self.copy.dtype, len(values)
        self.device = runtime.malloc(self.copy.nbytes)
        runtime.memcpy(self.device, self.copy.ctypes.data, self.copy.nbytes, TO_DEVICE)

    def download(self):
        runtime.memcpy(self.copy.ctypes.data, self.device, self.copy.nbytes, TO_HOST)
        return self.copy


def allocate_zeros(dtype, count):
    return Array(numpy.zeros(count, dtype))


def get_routine(a, name, suffix=""):
    name = COMPLEX_NAMES.get(name, name) if a.dtype.kind == "c" else name
    return partial(getattr(cusolver, "sdcz"["fdFD".index(a.dtype.char)] + name + suffix), handle)


def call_routine(a, name, *arguments):
    info = Array(numpy.ones(1, "i"))
    get_routine(a, name)(*arguments, info.device)
    assert info.download()[0] == 0, f"{name} returned info = {info.copy[0]}, expected 0"


def allocate_workspace(a, name, *arguments):
    size = get_routine(a, name, "_bufferSize")(*arguments)
    return allocate_zeros(a.dtype, max(size, 1)).device, size


def call_with_workspace(a, name, *arguments):
    call_routine(a, name, *arguments, *allocate_workspace(a, name, *arguments))


def compute_cholesky(a):
    call_with_workspace(a, "potrf", LOWER, a.n, a.device, a.n)
    return numpy.tril(a.download())


def solve_with_lu(a, b):
    n, pivots = a.n, allocate_zeros("i", a.n)
    work, _ = allocate_workspace(a, "getrf", n, n, a.device, n)
    call_routine(a, "getrf", n, n, a.device, n, work, pivots.device)
    call_routine(a, "getrs", N, n, b.copy.shape[1], a.device, n, pivots.device, b.device, n)
    return b.download()


def reconstruct_from_qr(a):
    n, tau = a.n, allocate_zeros(a.dtype, a.n)
    call_routine(
        a,
        "geqrf",
        n,
        n,
        a.device,
        n,
        tau.device,
        *allocate_workspace(a, "geqrf", n, n, a.device, n),
    )
    r = numpy.triu(a.download())
    call_with_workspace(a, "orgqr", n, n, n, a.device, n, tau.device)
    return a.download() @ r


def reconstruct_from_eigenvectors(a):
    values = allocate_zeros(a.dtype.char.lower(), a.n)
    call_with_workspace(a, "syevd", WITH_VECTORS, LOWER, a.n, a.device, a.n, values.device)
    vectors = a.download()
    return vectors * values.download() @ cases.adjoint(vectors)


def reconstruct_from_svd(a):
    n, job_all = a.n, ord("A")
    values, rwork = (allocate_zeros(a.dtype.char.lower(), count) for count in (n, 5 * n))
    u, vh = allocate_zeros(a.dtype, (n, n)), allocate_zeros(a.dtype, (n, n))
    factors = values.device, u.device, n, vh.device, n
    work = allocate_workspace(a, "gesvd", n, n)
    call_routine(a, "gesvd", job_all, job_all, n, n, a.device, n, *factors, *work, rwork.device)
    return u.download() * values.download() @ vh.download()


record = cases.Record(Array, numpy.asarray)
for dtype in "fdFD":
    for n in 20, 300:
        check = partial(record.add, tolerance=cases.get_lapack_tolerance(dtype, n))
        a, positive_definite = (
            cases.random_well_conditioned(dtype, n, n)[::-1],
            cases.random_positive_definite(dtype, n, n),
        )
        check("potrf", compute_cholesky, numpy.linalg.cholesky, positive_definite)
        check(
            "getrf and getrs",
            solve_with_lu,
            numpy.linalg.solve,
            a,
            cases.random_uniform(dtype, n, 3),
        )
        check("geqrf and orgqr", reconstruct_from_qr, numpy.asarray, a)
        check("syevd", reconstruct_from_eigenvectors, numpy.asarray, positive_definite)
        check("gesvd", reconstruct_from_svd, numpy.asarray, a)
record.save(sys.argv[1])
