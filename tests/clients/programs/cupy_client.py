"""CuPy's calls that reach cuBLAS, directly or through cuSOLVER. Arguments: TYPE RECORD."""

import itertools
import sys
from functools import partial

import cases
import cupy
import cupyx.scipy.linalg
import numpy
from cases import adjoint
from cupy import cublas

dtype = numpy.dtype(sys.argv[1])
record = cases.Record(cupy.array, cupy.asnumpy)
random_integers, random_uniform = (
    partial(cases.random_integers, dtype),
    partial(cases.random_uniform, dtype),
)
alpha, beta = (2 - 1j, 1j) if dtype.kind == "c" else (2, -3)
APPLY = {"N": lambda a: a, "T": lambda a: a.T, "H": adjoint}


def wrap_in_place(function, *leading):
    """Wraps `function`, which overwrites its last argument, so that it returns that argument."""

    def compute(*arrays):
        function(*leading, *arrays)
        return arrays[-1]

    return compute


def check_against_numpy(name, function, *inputs, tolerance=0):
    record.add(
        name, partial(function, cupy), partial(function, numpy), *inputs, tolerance=tolerance
    )


def abs1(x):
    return abs(x.real) + abs(x.imag)


def check_level_1(n):
    x, y = random_integers(n), random_integers(n)
    for scalar in alpha, cupy.array(numpy.array(alpha, dtype)):
        record.add("axpy", wrap_in_place(cublas.axpy, scalar), lambda x, y: alpha * x + y, x, y)
        record.add("scal", wrap_in_place(cublas.scal, scalar), lambda x: alpha * x, x)
    record.add("dotu", cublas.dotu, numpy.dot, x, y)
    record.add("dotc", cublas.dotc, numpy.vdot, x, y)
    record.add(
        "dotc to the host", partial(cublas.dotc, out=numpy.zeros((), dtype)), numpy.vdot, x, y
    )
    record.add("asum", cublas.asum, lambda x: abs1(x).sum(), x)
    record.add(
        "nrm2", cublas.nrm2, numpy.linalg.norm, x, tolerance=cases.get_lapack_tolerance(dtype, 1)
    )
    record.add("iamax", cublas.iamax, lambda x: abs1(x).argmax() + 1, x)
    record.add("iamin", cublas.iamin, lambda x: abs1(x).argmin() + 1, x)


def check_level_2(m, n, order, trans):
    a = numpy.asarray(random_integers(m, n), order=order)
    rows, columns = APPLY[trans](a).shape
    record.add(
        f"gemv {trans} in order {order}",
        lambda a, x, y: wrap_in_place(cublas.gemv, trans, alpha, a, x, beta)(y),
        lambda a, x, y: alpha * APPLY[trans](a) @ x + beta * y,
        *(a, random_integers(columns), random_integers(rows)),
    )
    if trans != "N":
        record.add(
            f"ger {trans} in order {order}",
            wrap_in_place(cublas.gerc if trans == "H" else cublas.geru, alpha),
            lambda x, y, a: a + alpha * x[:, None] * APPLY[trans](y[:, None]),
            *(random_integers(m), random_integers(n), a),
        )


def check_sbmv(n, k):
    def reference(band, x, y):
        lower = sum(numpy.diag(band[i, : n - i], -i) for i in range(k + 1))
        return alpha * (lower + numpy.tril(lower, -1).T) @ x + beta * y

    record.add(
        "sbmv",
        lambda band, x, y: cublas.sbmv(k, alpha, band, x, beta, y, lower=True),
        reference,
        *(numpy.asfortranarray(random_integers(k + 1, n)), random_integers(n), random_integers(n)),
    )


def random_column_major(trans, rows, columns):
    """Returns a column-major matrix whose shape is (rows, columns) after `trans` is applied."""
    return numpy.asfortranarray(APPLY[trans](random_integers(rows, columns)))


def check_level_3(m, n, k, transa, transb):
    record.add(
        f"gemm {transa}{transb}",
        lambda a, b, c: cublas.gemm(transa, transb, a, b, c, alpha, beta),
        lambda a, b, c: alpha * APPLY[transa](a) @ APPLY[transb](b) + beta * c,
        *(
            random_column_major(transa, m, k),
            random_column_major(transb, k, n),
            random_column_major("N", m, n),
        ),
    )
    record.add(
        f"geam {transa}{transb}",
        lambda a, b: cublas.geam(transa, transb, alpha, a, beta, b),
        lambda a, b: alpha * APPLY[transa](a) + beta * APPLY[transb](b),
        *(random_column_major(transa, m, n), random_column_major(transb, m, n)),
    )


def check_dgmm_and_syrk(n, k):
    a = random_column_major("N", n, k)
    record.add(
        "dgmm L", partial(cublas.dgmm, "L"), lambda a, x: x[:, None] * a, a, random_integers(n)
    )
    record.add("dgmm R", partial(cublas.dgmm, "R"), lambda a, x: a * x, a, random_integers(k))
    record.add("syrk N", partial(cublas.syrk, "N"), lambda a: numpy.triu(a @ a.T), a)
    record.add("syrk T", partial(cublas.syrk, "T", lower=True), lambda a: numpy.tril(a.T @ a), a)


def check_matmul(m, n, k):
    check_against_numpy(
        "matmul", lambda xp, a, b: a @ b, random_integers(m, k), random_integers(k, n)
    )
    check_against_numpy(
        "transposed dot",
        lambda xp, a, b: xp.dot(a.T, b.T),
        random_integers(k, m),
        random_integers(n, k),
    )
    check_against_numpy(
        "matmul by a vector", lambda xp, a, x: a @ x, random_integers(m, k), random_integers(k)
    )
    a, b = random_integers(7, m, k), random_integers(7, k, n)
    check_against_numpy("batched matmul", lambda xp, a, b: a @ b, a, b)
    check_against_numpy(
        "broadcast matmul", lambda xp, a, b: a @ b, random_integers(2, 1, m, k), b[:3]
    )
    check_against_numpy("einsum", lambda xp, a, b: xp.einsum("bik,bkj->bji", a, b), a, b)
    check_against_numpy("tensordot", lambda xp, a, b: xp.tensordot(a, b, ([0, 2], [0, 1])), a, b)


def check_triangular_solve(a, b, trans, tolerance):
    record.add(
        f"solve_triangular {trans}",
        partial(cupyx.scipy.linalg.solve_triangular, trans=trans.replace("H", "C"), lower=True),
        lambda a, b: numpy.linalg.solve(APPLY[trans](numpy.tril(a)), b),
        *(a, b),
        tolerance=tolerance,
    )


def check_solvers(*shape):
    tolerance = cases.get_lapack_tolerance(dtype, shape[-1])
    check = partial(check_against_numpy, tolerance=tolerance)
    a, b = cases.random_well_conditioned(dtype, *shape), random_uniform(*shape[:-1], 3)
    row_reversed, positive_definite = (
        a[..., ::-1, :].copy(),
        cases.random_positive_definite(dtype, *shape),
    )
    check("solve", lambda xp, a, b: xp.linalg.solve(a, b), row_reversed, b)
    check("inv", lambda xp, a: xp.linalg.inv(a), row_reversed)
    check("cholesky", lambda xp, a: xp.linalg.cholesky(a), positive_definite)
    if len(shape) > 2:
        record.add(
            "gesv", cublas.batched_gesv, numpy.linalg.solve, row_reversed, b, tolerance=tolerance
        )
        return
    check("eigvalsh", lambda xp, a: xp.linalg.eigvalsh(a), positive_definite)
    check("singular values", lambda xp, a: xp.linalg.svd(a, compute_uv=False), a)
    check("Q times R", lambda xp, a: xp.matmul(*xp.linalg.qr(a)), a)
    for trans in APPLY:
        check_triangular_solve(a, b, trans, tolerance)


SHAPES = (5, 3, 7), (31, 17, 32), (130, 70, 201), (1500, 6, 9)
for shape in SHAPES:
    check_matmul(*shape)
if dtype != "float16":
    for n in 1, 37, 100_003:
        check_level_1(n)
    for (m, n, _), order, trans in itertools.product(SHAPES, "CF", APPLY):
        check_level_2(m, n, order, trans)
    if dtype.kind != "c":
        check_sbmv(500, 7)
    for shape, transa, transb in itertools.product(SHAPES, APPLY, APPLY):
        check_level_3(*shape, transa, transb)
    for _, n, k in SHAPES:
        check_dgmm_and_syrk(n, k)
    for shape in (20, 20), (200, 200), (300, 4, 4), (50, 31, 31), (3, 70, 70):
        check_solvers(*shape)
record.save(sys.argv[2])
