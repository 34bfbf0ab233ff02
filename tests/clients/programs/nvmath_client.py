"""nvmath-python, which finds its libraries with RTLD_NOLOAD and its functions with RTLD_DEFAULT."""

import cupy
import numpy
from nvmath.bindings import cublas, cublasLt
from nvmath.linalg.advanced import matmul

print("cuBLASLt version", cublasLt.get_version())

# Sums of products of small integers are exact.
generator = numpy.random.default_rng(1)
a, b = (generator.integers(-2, 3, shape).astype("f") for shape in ((32, 64), (64, 48)))
product = matmul(cupy.asarray(a), cupy.asarray(b)).get()

x, dot = cupy.asarray(a[0]), numpy.zeros(1, "f")
handle = cublas.create()
print("cuBLAS version", cublas.get_version(handle))
cublas.sdot(handle, x.size, x.data.ptr, 1, x.data.ptr, 1, dot.ctypes.data)
cublas.destroy(handle)
print("exact" if numpy.array_equal(product, a @ b) and dot[0] == a[0] @ a[0] else "wrong")
