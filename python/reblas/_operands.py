"""Selects the device and stream for a call's arrays, and checks them for overlap."""

import ctypes
import functools
import importlib
import threading
from collections.abc import Callable
from types import SimpleNamespace

from ._arrays import Layout, Queue
from ._library import bind_function, check_status, register_finalizer

# The capacity of each cache that is keyed by array layouts.
CACHE_CAPACITY = 256

_CURRENT_DEVICE_AND_DEFAULT_STREAM = (-1, 0)
_STATUS_NOT_SUPPORTED = 15
_MAX_OVERLAP_CANDIDATES = 1_000_000

_create, _destroy = bind_function("context_create", "p"), bind_function("context_destroy", "p")
_set_device = bind_function("context_set_device", "pi")
_set_stream = bind_function("context_set_stream", "pp")
_synchronize = bind_function("context_synchronize", "p")


class _Context:
    def __init__(self) -> None:
        handle = ctypes.c_void_p()
        check_status(_create(ctypes.byref(handle)))
        register_finalizer(self, _destroy, handle)
        self.handle = handle
        self.queue: Queue = None

    def set_queue(self, queue: Queue) -> None:
        device, stream = queue or _CURRENT_DEVICE_AND_DEFAULT_STREAM
        check_status(_set_device(self.handle, device))
        check_status(_set_stream(self.handle, stream))
        self.queue = queue


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.context = _Context()


_thread_state = _ThreadState()


def get_thread_context(queue: Queue) -> ctypes.c_void_p:
    context = _thread_state.context
    if queue != context.queue:
        context.set_queue(queue)
    return context.handle


def _get_byte_range(layout: Layout) -> tuple[int, int]:
    """Returns the half-open byte range of the array, relative to element 0."""
    offsets = [(n - 1) * stride for n, stride in zip(layout.shape, layout.strides, strict=True)]
    return sum(r for r in offsets if r < 0), sum(r for r in offsets if r > 0) + layout.size


def _get_intersecting_offsets(source: Layout, output: Layout) -> range:
    """Returns the offsets of `source` from `output` at which their byte ranges intersect."""
    if 0 in source.shape or 0 in output.shape:
        return range(0)
    (low, high), (output_low, output_high) = _get_byte_range(source), _get_byte_range(output)
    return range(output_low - high + 1, output_high - low)


@functools.lru_cache(maxsize=CACHE_CAPACITY)
def _has_overlap(source: Layout, output: Layout, distance: int) -> bool:
    """Whether the arrays share a byte when `source` is `distance` bytes after `output`.

    Submatrices of one matrix can interleave without overlap. NumPy decides this from the layouts
    alone, without reading an element.
    """
    numpy = importlib.import_module("numpy")

    def make_dummy_array(layout: Layout, offset: int) -> object:
        interface = {
            "version": 3,
            "typestr": f"|V{layout.size}",
            "shape": layout.shape,
            "strides": layout.strides,
            "data": (2**62 + offset, True),
        }
        return numpy.asarray(SimpleNamespace(__array_interface__=interface))

    arrays = make_dummy_array(source, distance), make_dummy_array(output, 0)
    return bool(numpy.may_share_memory(*arrays, max_work=_MAX_OVERLAP_CANDIDATES))


class Operands:
    """The layouts of a call's arrays. The last is the output, if the call has one."""

    def __init__(self, *layouts: Layout, may_be_in_place: bool = False) -> None:
        queues = {layout.queue for layout in layouts}
        self._has_host_arrays = None in queues
        queues.discard(None)
        if len(queues) > 1:
            raise ValueError(f"the arrays have (device, stream) = {queues}, expected one pair")
        self.queue = queues.pop() if queues else None
        *self._inputs, self._output = layouts
        self._intersecting_offsets = [
            _get_intersecting_offsets(layout, self._output) for layout in self._inputs
        ]
        self._may_alias = [
            may_be_in_place and _get_addressing_key(layout) == _get_addressing_key(self._output)
            for layout in self._inputs
        ]

    def require_no_overlap(self, input_index: int, distance: int) -> None:
        """Rejects overlap with input `input_index`, located `distance` bytes after the output."""
        if (
            distance in self._intersecting_offsets[input_index]
            and (distance or not self._may_alias[input_index])
            and _has_overlap(self._inputs[input_index], self._output, distance)
        ):
            raise ValueError(f"the output overlaps input {input_index}; pass a copy of that input")

    def run(self, function: Callable[..., int], *arguments: object) -> None:
        context = get_thread_context(self.queue)
        check_status(function(context, *arguments))
        # Calls on pinned memory are asynchronous, but Python reads a host array immediately.
        # Synchronization is not supported during graph capture.
        if self._has_host_arrays and (status := _synchronize(context)) != _STATUS_NOT_SUPPORTED:
            check_status(status)


def _get_addressing_key(layout: Layout) -> object:
    """Returns a key that is equal for layouts that address the same elements after broadcast."""
    axes = enumerate(zip(layout.shape[::-1], layout.strides[::-1], strict=True))
    return layout.size, [(reverse_index, n, stride) for reverse_index, (n, stride) in axes if n > 1]
