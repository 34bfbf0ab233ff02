"""A gemm on NumPy arrays and, with a GPU, a reduction with user expressions."""

import numpy

import reblas

a = numpy.arange(6.0).reshape(2, 3)
c = numpy.empty((2, 2))
reblas.gemm(a, a.T, c)
print("a @ a.T =", c.tolist())

max_difference = reblas.Reduction("fabs(x - y)", "fmax(a, b)", "0")
differences = numpy.empty(3)
try:
    max_difference(a, a[0], out=differences)
    print("differences =", differences.tolist())
except reblas.Error as error:
    print(error)
