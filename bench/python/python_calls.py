"""Times calls of the Python package against the same calls from C."""

import ctypes
import functools
import importlib
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import reblas
from reblas import _arrays, _operands, _programs, _routines

CALL_COUNT = 200
repeat_call = ctypes.CDLL(Path(__file__).with_name("librepeat.so")).repeat_call


def measure_us(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=15)) / CALL_COUNT * 1e6


def time_from_c(function, arguments) -> float:
    raw_arguments = (ctypes.c_void_p * 15)(*(ctypes.cast(x, ctypes.c_void_p) for x in arguments))
    if repeat_call(function, raw_arguments, 1):
        sys.exit("the call fails from C")
    return measure_us(functools.partial(repeat_call, function, raw_arguments, CALL_COUNT), 1)


def main(name: str) -> None:
    library = importlib.import_module(name)
    device_option = {"device": "cuda"} if name == "torch" else {}
    x, y, a, b, c = (
        library.zeros(shape, **device_option, dtype=library.float64)
        for shape in [8, 8] + [(8, 8)] * 3
    )
    x_address, y_address, a_address, b_address, c_address = (
        _arrays.get_array_view(array)[0] for array in (x, y, a, b, c)
    )
    one = ctypes.byref(ctypes.c_double(1))
    context = _operands.get_thread_context(
        _arrays.get_array_layout(_arrays.get_array_view(x)[1]).queue
    )
    calls = {
        "axpy": (
            lambda: reblas.axpy(1, x, y),
            _routines._axpy,
            (1, 8, one, x_address, 1, y_address, 1),
        ),
        "gemm": (
            lambda: reblas.gemm(a, b, c),
            _routines._gemm,
            (1, 0, 0, 8, 8, 8, one, a_address, 8, b_address, 8, one, c_address, 8),
        ),
    }
    add = reblas.Map("x + y")
    add(a, b, out=c)
    tensors = _programs._get_tensor_descriptors(*map(_arrays.get_array_view, (a, b, c)))
    program = add._built[tensors.codes]
    calls["map"] = (lambda: add(a, b, out=c), _programs._run, (program, 3, tensors.handles))
    for routine, (python_call, function, arguments) in calls.items():
        c_us = time_from_c(function, (context, *arguments))
        python_us = measure_us(python_call, CALL_COUNT)
        print(f"{name} {routine}: {python_us:.1f} us; from C {c_us:.1f} us")


main(sys.argv[1])
