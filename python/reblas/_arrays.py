"""Extracts the address and layout of NumPy, CuPy and PyTorch arrays."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ._library import bind_function, check_status

Array = Any
# A device and a stream; None on the host.
Queue = tuple[int, int] | None
# The dtype, shape and strides in the array library's own representation, and the queue. The tuple
# is cheap to obtain, and is the cache key for everything derived from the layout.
LayoutKey = tuple[object, tuple[int, ...], tuple[int, ...], Queue]
# The address of element 0, and the layout key.
View = tuple[int, LayoutKey]

FLOAT, DOUBLE, HALF, COMPLEX_FLOAT, COMPLEX_DOUBLE, BFLOAT = 0, 1, 2, 4, 5, 14
_TYPE_CODES = {
    "float32": FLOAT,
    "float64": DOUBLE,
    "float16": HALF,
    "complex64": COMPLEX_FLOAT,
    "complex128": COMPLEX_DOUBLE,
    "bfloat16": BFLOAT,
    "float8_e4m3fn": 28,
    "float8_e5m2": 29,
    "int8": 3,
    "uint8": 8,
    "int16": 20,
    "uint16": 22,
    "int32": 10,
    "uint32": 12,
    "int64": 24,
    "uint64": 26,
}

_char_from_buffer = ctypes.c_char.from_buffer
_type_size = bind_function("type_size", "ip")


class Layout(NamedTuple):
    """A LayoutKey converted to reblas's type code and byte strides."""

    type_name: str
    code: int
    size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    queue: Queue


@functools.cache
def _get_type_info(dtype: object) -> tuple[str, int, int, int]:
    """Returns the name, type code and size of `dtype`, and its library's stride unit in bytes."""
    name, size = str(dtype).removeprefix("torch."), ctypes.c_int64()
    if name not in _TYPE_CODES:
        raise TypeError(f"reblas has no type for {dtype}")
    check_status(_type_size(_TYPE_CODES[name], ctypes.byref(size)))
    return name, _TYPE_CODES[name], size.value, 1 if name == str(dtype) else size.value


def get_array_layout(key: LayoutKey) -> Layout:
    dtype, shape, strides, queue = key
    name, code, size, stride_unit = _get_type_info(dtype)
    return Layout(
        name, code, size, tuple(shape), tuple([stride_unit * stride for stride in strides]), queue
    )


def _view_numpy(array: Array, is_written: bool) -> View:
    flags, dtype = array.flags, array.dtype
    if flags.carray and dtype.char in "fdFD" and array.size:
        # from_buffer is four times as fast as array.ctypes, which would dominate a small call.
        return ctypes.addressof(_char_from_buffer(array)), (dtype, array.shape, array.strides, None)
    if is_written and not flags.writeable:
        raise ValueError("the output is read-only")
    if not flags.aligned:
        raise ValueError("the array's elements are not aligned")
    return array.ctypes.data, (dtype, array.shape, array.strides, None)


def _view_cupy(array: Array, _is_written: bool) -> View:
    data = array.data
    device = data.device_id
    stream = sys.modules["cupy"].cuda.get_current_stream(device).ptr
    return data.ptr, (array.dtype, array.shape, array.strides, (device, stream))


def _view_torch(array: Array, is_written: bool) -> View:
    torch = sys.modules["torch"]
    if array.is_conj() or array.is_neg():
        raise ValueError("the tensor is a lazy view; call resolve_conj() and resolve_neg()")
    if is_written:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError("the output requires a gradient, which reblas does not record")
        # Otherwise a backward pass that saved this tensor would silently use the new values.
        torch.autograd.graph.increment_version(array)
    queue = None
    if array.is_cuda:
        device = array.get_device()
        # The public current_stream() takes longer than the rest of the call.
        queue = device, torch._C._cuda_getCurrentRawStream(device)
    elif not array.is_cpu:
        raise ValueError(f"the tensor has device = {array.device}, expected cpu or cuda")
    try:
        return array.data_ptr(), (array.dtype, array.shape, array.stride(), queue)
    except RuntimeError as error:
        raise ValueError(f"the tensor is not dense and strided: {error}") from None


@functools.cache
def _get_view_function(array_class: type) -> Callable[[Array, bool], View]:
    if issubclass(array_class, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError("reblas would ignore the array's mask; pass its filled() or its data")
    for module, name, view_function in (
        ("numpy", "ndarray", _view_numpy),
        ("cupy", "ndarray", _view_cupy),
        ("torch", "Tensor", _view_torch),
    ):
        if issubclass(array_class, getattr(sys.modules.get(module), name, ())):
            return view_function
    raise TypeError(f"a {array_class.__name__} is not a NumPy, CuPy or PyTorch array")


def get_array_view(array: Array, is_written: bool = False) -> View:
    return _get_view_function(array.__class__)(array, is_written)
