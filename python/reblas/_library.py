"""libreblas, through ctypes."""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path

PREFIX = Path(__file__).parent
COMMAND = PREFIX / "bin" / "reblas"

_C_TYPES: dict[str, type] = {"p": ctypes.c_void_p, "i": ctypes.c_int, "l": ctypes.c_int64}
_library = ctypes.CDLL(str(PREFIX / "lib" / "libreblas.so.1"))
_library.reblas_message.restype = ctypes.c_char_p


class Error(RuntimeError):
    """A failed call, with reblas's message. `status` is a cublasStatus_t."""

    status: int


def bind_function(name: str, parameters: str) -> Callable[..., int]:
    """Returns reblas_NAME. `parameters` has a letter per parameter: p pointer, i int, l int64_t."""
    function = _library[f"reblas_{name}"]
    function.argtypes = [_C_TYPES[letter] for letter in parameters]
    return function


def register_finalizer(owner: object, destroy: Callable[..., int], handle: ctypes.c_void_p) -> None:
    """Destroys `handle` when `owner` is collected, but not at exit: a daemon thread may use it."""
    weakref.finalize(owner, destroy, handle).atexit = False  # type: ignore[misc]


def check_status(status: int) -> None:
    if status:
        error = Error(_library.reblas_message().decode(errors="replace"))
        error.status = status
        raise error
