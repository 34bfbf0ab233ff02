"""Writes a function compiled by Numba-CUDA.

Usage: numba_fragment.py ptx|ltoir c|numba [lineinfo|debug]
"""

import sys

import numpy

# Numba-CUDA 0.30 still uses numpy.row_stack, which NumPy 2.5 removed.
numpy.row_stack = numpy.vstack

from numba import cuda, float64  # noqa: E402


def halve(x):
    return x / 2


def halve_or_raise(x):
    if x < 0:
        raise ValueError("negative")
    return x / 2


output, abi, *flags = sys.argv[1:]
code, _ = cuda.compile(
    halve if abi == "c" else halve_or_raise,
    float64(float64),
    device=True,
    cc=(7, 5),
    abi=abi,
    abi_info={"abi_name": "halve"},
    output=output,
    lineinfo="lineinfo" in flags,
    debug="debug" in flags,
    opt="debug" not in flags,
)
sys.stdout.buffer.write(code.encode() if output == "ptx" else code)
