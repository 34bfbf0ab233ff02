"""reblas on NumPy, CuPy and PyTorch arrays, without copies and on their current streams."""

from ._library import Error
from ._preload import preload
from ._programs import Map, Reduction
from ._routines import axpy, dot, gemm, gemv, nrm2, scal

__all__ = ["Error", "Map", "Reduction", "axpy", "dot", "gemm", "gemv", "nrm2", "preload", "scal"]
