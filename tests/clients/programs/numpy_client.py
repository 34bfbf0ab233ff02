"""NumPy's and SciPy's level-3 calls of order argv[1], checked by multiplying by a vector."""

import sys

import numpy as np
import scipy.linalg

n = int(sys.argv[1])
generator = np.random.default_rng(1)
a, b, x = generator.random((n, n)), generator.random((n, n)), generator.random(n)
z = a + 1j * b
triangle = np.tril(a) + n * np.eye(n)
checks = [
    ((a @ b.T) @ x, a @ (b.T @ x)),
    ((a.T @ a) @ x, a.T @ (a @ x)),
    ((z @ z) @ x, z @ (z @ x)),
    (scipy.linalg.blas.dgemm(1.0, a, b) @ x, a @ (b @ x)),
    (triangle @ (scipy.linalg.blas.dtrsm(1.0, triangle, b, lower=1) @ x), b @ x),
]
print("right" if all(np.allclose(*pair, rtol=1e-11) for pair in checks) else "wrong")
