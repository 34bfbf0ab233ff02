"""The shims that replace the toolkit's Fortran wrappers, for device arrays and for thunking."""

from collections.abc import Sequence

from libraries.cublas import CUBLAS

from .exports import Shim, Slot
from .wrappers import Function

SHARED_HELPERS = ("shutdown", "get_error", "xerbla")
DEVICE_HELPERS = ("alloc", "free", "set_vector", "get_vector", "set_matrix", "get_matrix")
# The result conventions other than "value", keyed by the suffix of the shim's name.
RESULT_CONVENTIONS: dict[str, tuple[str, ...]] = {
    "": (),
    "_intel": ("hidden",),
    "_real8": ("double",),
    "_f2c": ("hidden", "double"),
}


def make_shim(interface: str, suffix: str, functions: Sequence[Function]) -> Shim:
    conventions = ("value", *RESULT_CONVENTIONS[suffix])
    # A symbol's "hidden" or "double" variant is listed after its "value" variant, and overrides it.
    targets = {
        function.symbol: function.name
        for function in functions
        if function.interface == interface and function.result_convention in conventions
    }
    targets["cublas_init_"] = f"{interface}_init"
    helpers = SHARED_HELPERS + (DEVICE_HELPERS if interface == "fortran" else ())
    targets |= {f"cublas_{helper}_": f"fortran_{helper}" for helper in helpers}
    slots = {name: Slot(name, CUBLAS, target, is_direct=True) for name, target in targets.items()}
    slots |= {name.removesuffix("_").upper(): slot for name, slot in slots.items()}
    return Shim(f"libreblas_{interface}{suffix}.so", CUBLAS, slots, directory=".")


def make_shims(functions: Sequence[Function]) -> list[Shim]:
    return [
        make_shim(interface, suffix, functions)
        for interface in ("fortran", "thunking")
        for suffix in RESULT_CONVENTIONS
    ]
