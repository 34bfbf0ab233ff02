"""BLAS routines, which take their sizes and layouts from the arrays."""

import ctypes
import functools
import struct

from ._arrays import (
    BFLOAT,
    COMPLEX_DOUBLE,
    COMPLEX_FLOAT,
    DOUBLE,
    HALF,
    Array,
    Layout,
    LayoutKey,
    get_array_layout,
    get_array_view,
)
from ._library import bind_function, check_status
from ._operands import CACHE_CAPACITY, Operands

_axpy, _scal = bind_function("axpy", "pilpplpl"), bind_function("scal", "pilppl")
_dot, _nrm2 = bind_function("dot", "pilplplp"), bind_function("nrm2", "pilplp")
_gemv, _gemm = bind_function("gemv", "piillpplplppl"), bind_function("gemm", "piiilllpplplppl")
_scalar_read = bind_function("scalar_read", "pipip")

_Scalar = ctypes.c_double * 2
_COMPLEX = (COMPLEX_FLOAT, COMPLEX_DOUBLE)
_DOUBLES = (DOUBLE, COMPLEX_DOUBLE)


def _pack_scalar(value: complex, code: int) -> bytes:
    """Packs `value` as a scalar argument. A real routine reads only the real part."""
    value = complex(value)  # value may be an array of one element
    if value.imag and code not in _COMPLEX:
        raise TypeError(f"scalar = {value}, expected real scalars for real arrays")
    return struct.pack("dd" if code in _DOUBLES else "ff", value.real, value.imag)


def _unpack_scalar(result: ctypes.Array[ctypes.c_double], code: int) -> tuple[float, ...]:
    if code in (HALF, BFLOAT):
        narrow, result = result, _Scalar()
        check_status(_scalar_read(None, code, narrow, DOUBLE, result))
        code = DOUBLE
    return struct.unpack_from("dd" if code in _DOUBLES else "ff", result)


def _describe_vector(layout: Layout) -> tuple[int, int, int]:
    """Returns the lowest address's byte offset from element 0, the increment and the length."""
    if len(layout.shape) != 1:
        raise ValueError(f"shape = {layout.shape}, expected one axis for a vector")
    (n,), (stride,) = layout.shape, layout.strides
    if n <= 1:
        return 0, 1, n
    increment, remainder = divmod(stride, layout.size)
    if remainder or not increment:
        raise ValueError(
            f"a vector has a stride of {stride} bytes, expected a nonzero multiple of {layout.size}"
        )
    return min((n - 1) * stride, 0), increment, n


def _describe_matrix(layout: Layout) -> tuple[int, bool, int, int]:
    """Returns the leading dimension, whether the matrix is row-major, and its rows and columns."""
    if len(layout.shape) != 2:
        raise ValueError(f"shape = {layout.shape}, expected two axes for a matrix")
    (rows, columns), (row_stride, column_stride), size = layout.shape, layout.strides, layout.size
    if not rows or not columns or (columns == 1 and (rows == 1 or row_stride == size)):
        return rows or 1, False, rows, columns
    if (
        (column_stride == size or columns == 1)
        and row_stride >= columns * size
        and not row_stride % size
    ):
        return row_stride // size, True, rows, columns
    if (
        (row_stride == size or rows == 1)
        and column_stride >= rows * size
        and not column_stride % size
    ):
        return column_stride // size, False, rows, columns
    raise ValueError(
        f"the matrix has strides = {layout.strides} bytes, "
        "expected contiguous rows or columns at increasing addresses"
    )


def _require_match(shapes_match: bool, *layouts: Layout) -> None:
    if not shapes_match or len({layout.code for layout in layouts}) > 1:
        descriptions = ", ".join(f"{layout.shape} of {layout.type_name}" for layout in layouts)
        raise ValueError(f"the shapes or types do not match: {descriptions}")


# The arguments that depend only on the arrays' layouts, not on their addresses.
_PreparedArguments = tuple[Operands, tuple[int, ...]]
_cache_by_layout = functools.lru_cache(maxsize=CACHE_CAPACITY)


@_cache_by_layout
def _prepare_vector(key: LayoutKey) -> _PreparedArguments:
    x = get_array_layout(key)
    offset, increment, n = _describe_vector(x)
    return Operands(x), (x.code, n, offset, abs(increment))


@_cache_by_layout
def _prepare_vector_pair(*keys: LayoutKey) -> _PreparedArguments:
    x, y = map(get_array_layout, keys)
    (x_offset, incx, n), (y_offset, incy, n_y) = _describe_vector(x), _describe_vector(y)
    _require_match(n == n_y, x, y)
    return Operands(x, y, may_be_in_place=True), (x.code, n, x_offset, incx, y_offset, incy)


@_cache_by_layout
def _prepare_gemv(*keys: LayoutKey) -> _PreparedArguments:
    a, x, y = map(get_array_layout, keys)
    lda, is_row_major, m, n = _describe_matrix(a)
    (x_offset, incx, n_x), (y_offset, incy, m_y) = _describe_vector(x), _describe_vector(y)
    _require_match(n == n_x and m == m_y, a, x, y)
    if is_row_major:
        m, n = n, m
    return Operands(a, x, y), (a.code, is_row_major, m, n, lda, x_offset, incx, y_offset, incy)


@_cache_by_layout
def _prepare_gemm(*keys: LayoutKey) -> tuple[Operands, int, bool, tuple[object, ...]]:
    """Returns gemm's layout-dependent arguments, as ctypes integers to cache the conversion."""
    a, b, c = map(get_array_layout, keys)
    (lda, op_a, m, k), (ldb, op_b, k_b, n), (ldc, is_row_major, m_c, n_c) = map(
        _describe_matrix, (a, b, c)
    )
    _require_match(k == k_b and m == m_c and n == n_c, a, b, c)
    if is_row_major:  # compute c.T = b.T @ a.T
        lda, op_a, m, ldb, op_b, n = ldb, not op_b, n, lda, not op_a, m
    flags = map(ctypes.c_int, (a.code, op_a, op_b))
    sizes = map(ctypes.c_int64, (m, n, k, lda, ldb, ldc))
    return Operands(a, b, c), a.code, is_row_major, (*flags, *sizes)


def axpy(alpha: complex, x: Array, y: Array) -> None:
    """y += alpha * x"""
    (x_ptr, x_key), (y_ptr, y_key) = get_array_view(x), get_array_view(y, True)
    operands, (code, n, x_offset, incx, y_offset, incy) = _prepare_vector_pair(x_key, y_key)
    operands.require_no_overlap(0, x_ptr - y_ptr)
    operands.run(
        _axpy, code, n, _pack_scalar(alpha, code), x_ptr + x_offset, incx, y_ptr + y_offset, incy
    )


def scal(alpha: complex, x: Array) -> None:
    """x *= alpha"""
    x_ptr, key = get_array_view(x, True)
    operands, (code, n, x_offset, incx) = _prepare_vector(key)
    operands.run(_scal, code, n, _pack_scalar(alpha, code), x_ptr + x_offset, incx)


def dot(x: Array, y: Array) -> complex:
    """The sum of x * y, unconjugated; a float for real arrays."""
    (x_ptr, x_key), (y_ptr, y_key) = get_array_view(x), get_array_view(y)
    operands, (code, n, x_offset, incx, y_offset, incy) = _prepare_vector_pair(x_key, y_key)
    result = _Scalar()
    operands.run(_dot, code, n, x_ptr + x_offset, incx, y_ptr + y_offset, incy, result)
    parts = _unpack_scalar(result, code)
    return complex(*parts) if code in _COMPLEX else parts[0]


def nrm2(x: Array) -> float:
    """The Euclidean norm."""
    x_ptr, key = get_array_view(x)
    operands, (code, n, x_offset, incx) = _prepare_vector(key)
    result = _Scalar()
    operands.run(_nrm2, code, n, x_ptr + x_offset, incx, result)
    return _unpack_scalar(result, code)[0]


def gemv(a: Array, x: Array, y: Array, alpha: complex = 1, beta: complex = 0) -> None:
    """y = alpha * a @ x + beta * y"""
    a_ptr, a_key = get_array_view(a)
    x_ptr, x_key = get_array_view(x)
    y_ptr, y_key = get_array_view(y, True)
    operands, (code, op, m, n, lda, x_offset, incx, y_offset, incy) = _prepare_gemv(
        a_key, x_key, y_key
    )
    if n == 0:  # BLAS's gemv would leave y unscaled
        return gemm(a, x[:, None], (y[::-1] if incy < 0 else y)[:, None], alpha, beta)
    operands.require_no_overlap(0, a_ptr - y_ptr)
    operands.require_no_overlap(1, x_ptr - y_ptr)
    alpha_bytes = _pack_scalar(alpha, code)
    beta_bytes = _pack_scalar(beta, code)
    x_ptr += x_offset
    y_ptr += y_offset
    return operands.run(
        _gemv, code, op, m, n, alpha_bytes, a_ptr, lda, x_ptr, incx, beta_bytes, y_ptr, incy
    )


def gemm(a: Array, b: Array, c: Array, alpha: complex = 1, beta: complex = 0) -> None:
    """c = alpha * a @ b + beta * c"""
    a_ptr, a_key = get_array_view(a)
    b_ptr, b_key = get_array_view(b)
    c_ptr, c_key = get_array_view(c, True)
    operands, code, swaps_inputs, c_arguments = _prepare_gemm(a_key, b_key, c_key)
    c_type, op_a, op_b, m, n, k, lda, ldb, ldc = c_arguments
    operands.require_no_overlap(0, a_ptr - c_ptr)
    operands.require_no_overlap(1, b_ptr - c_ptr)
    if swaps_inputs:
        a_ptr, b_ptr = b_ptr, a_ptr
    alpha_bytes, beta_bytes = _pack_scalar(alpha, code), _pack_scalar(beta, code)
    operands.run(
        _gemm,
        c_type,
        op_a,
        op_b,
        m,
        n,
        k,
        alpha_bytes,
        a_ptr,
        lda,
        b_ptr,
        ldb,
        beta_bytes,
        c_ptr,
        ldc,
    )
