"""JAX's calls that reach cuBLAS or cuSOLVER, under jit. Arguments: TYPE RECORD [PLATFORM]."""

import os
import sys
from functools import partial

import cases
import jax
import numpy
from cases import adjoint
from jax import lax
from jax import numpy as jnp

# Without these flags XLA uses its own gemm kernels, and spends seconds autotuning each kernel.
os.environ["XLA_FLAGS"] = "--xla_gpu_enable_triton_gemm=false --xla_gpu_autotune_level=0"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax.config.update("jax_platforms", sys.argv[3] if len(sys.argv) > 3 else "cuda")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")

dtype = jnp.dtype(sys.argv[1])
record = cases.Record(jax.device_put, numpy.asarray)
random_integers, random_uniform = (
    partial(cases.random_integers, dtype),
    partial(cases.random_uniform, dtype),
)


def check_jitted(name, compute, reference, *inputs, tolerance=0):
    """Records the second call, on other buffers, since calls after the first may replay a graph."""
    compiled = jax.jit(compute)

    def call_twice(*arrays):
        first = compiled(*(jax.device_put(numpy.ones_like(x)) for x in inputs))
        return jax.block_until_ready((first, compiled(*arrays)))[1]

    record.add(name, call_twice, reference, *inputs, tolerance=tolerance)


def check_matmul(m, n, k):
    check_jitted("matmul", jnp.matmul, numpy.matmul, random_integers(m, k), random_integers(k, n))
    check_jitted(
        "dot_general",
        partial(lax.dot_general, dimension_numbers=(((1,), (2,)), ((0,), (0,)))),
        partial(numpy.einsum, "bki,bjk->bij"),
        *(random_integers(9, k, m), random_integers(9, n, k)),
    )


def check_matmul_gradient():
    check_jitted(
        "vjp",
        lambda a, b, c: jax.vjp(partial(jnp.matmul, a), b)[1](c)[0],
        lambda a, b, c: a.swapaxes(-1, -2) @ c,
        *(random_integers(40, 12, 20), random_integers(40, 20, 8), random_integers(40, 12, 8)),
    )


def check_dense_layer():
    """XLA fuses the bias and the ReLU into the epilogue of a cublasLtMatmul."""
    check_jitted(
        "dense layer",
        lambda x, weights, bias: jax.nn.relu(x @ weights + bias),
        lambda x, weights, bias: numpy.maximum(x @ weights + bias, 0),
        *(random_integers(1104, 776), random_integers(776, 1032), random_integers(1032)),
    )


def reconstruct_from_lu(a):
    lu, _, permutation = lax.linalg.lu(a)
    product = (jnp.tril(lu, -1) + jnp.eye(a.shape[-1], dtype=dtype)) @ jnp.triu(lu)
    return jnp.take_along_axis(product, jnp.argsort(permutation)[..., None], -2)


def check_solvers(*shape):
    check_close = partial(check_jitted, tolerance=cases.get_lapack_tolerance(dtype, shape[-1]))
    a, b = cases.random_well_conditioned(dtype, *shape), random_uniform(*shape[:-1], 5)
    row_reversed, positive_definite = (
        a[..., ::-1, :].copy(),
        cases.random_positive_definite(dtype, *shape),
    )
    check_close(
        "triangular_solve on the left",
        partial(lax.linalg.triangular_solve, left_side=True, lower=True),
        lambda a, b: numpy.linalg.solve(numpy.tril(a), b),
        *(a, b),
    )
    check_close(
        "triangular_solve by the adjoint on the right",
        partial(lax.linalg.triangular_solve, transpose_a=True, conjugate_a=True),
        lambda a, b: adjoint(numpy.linalg.solve(numpy.triu(a), adjoint(b))),
        *(a, adjoint(b).copy()),
    )
    check_close("product of lu", reconstruct_from_lu, lambda a: a, row_reversed)
    check_close("solve", jnp.linalg.solve, numpy.linalg.solve, row_reversed, b)
    check_close("cholesky", jnp.linalg.cholesky, numpy.linalg.cholesky, positive_definite)
    check_close("Q times R", lambda a: jnp.matmul(*jnp.linalg.qr(a)), lambda a: a, a)
    if len(shape) > 2:
        check_close("inv under vmap", jax.vmap(jnp.linalg.inv), numpy.linalg.inv, row_reversed)
    else:
        check_close("eigvalsh", jnp.linalg.eigvalsh, numpy.linalg.eigvalsh, positive_definite)
        check_close(
            "singular values", jnp.linalg.svdvals, partial(numpy.linalg.svd, compute_uv=False), a
        )


for shape in (24, 16, 32), (130, 70, 201):
    check_matmul(*shape)
check_matmul_gradient()
if dtype.kind != "c":
    check_dense_layer()
if dtype.itemsize > 2:
    for shape in (100, 30, 30), (300, 300):
        check_solvers(*shape)
record.save(sys.argv[2])
