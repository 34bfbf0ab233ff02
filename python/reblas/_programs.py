"""Maps and reductions with user expressions."""

import ctypes
import functools

from ._arrays import Array, Layout, View, get_array_layout, get_array_view
from ._library import bind_function, check_status, register_finalizer
from ._operands import CACHE_CAPACITY, Operands

_MAP, _REDUCE = 0, 1
_INPUT, _OUTPUT = 0, 3

_create, _destroy = bind_function("program_create", "pi"), bind_function("program_destroy", "p")
_add_argument = bind_function("program_add_argument", "pii")
_set_expression = bind_function("program_set_expression", "pipp")
_build, _run = bind_function("program_build", "pi"), bind_function("program_run", "ppip")
_create_tensor = bind_function("tensor_create", "piippp")
_destroy_tensor = bind_function("tensor_destroy", "p")


class _TensorDescriptors:
    """Immutable tensor descriptors. They reference no array object, and threads may share them."""

    def __init__(self, *views: View) -> None:
        addresses = [view[0] for view in views]
        layouts = [get_array_layout(view[1]) for view in views]
        self.operands = Operands(*layouts, may_be_in_place=True)
        for position, address in enumerate(addresses[:-1]):
            self.operands.require_no_overlap(position, address - addresses[-1])
        self.handles = (ctypes.c_void_p * len(views))(
            *map(self._create_descriptor, addresses, layouts)
        )
        self.codes = tuple(layout.code for layout in layouts)

    def _create_descriptor(self, address: int, layout: Layout) -> ctypes.c_void_p:
        _, code, size, shape, strides, _ = layout
        int64_array = ctypes.c_int64 * len(shape)
        if any(stride % size and extent > 1 for stride, extent in zip(strides, shape, strict=True)):
            raise ValueError(f"strides = {strides}, expected multiples of {size} bytes")
        element_strides = int64_array(*[stride // size for stride in strides])
        tensor = ctypes.c_void_p()
        check_status(
            _create_tensor(
                ctypes.byref(tensor),
                code,
                len(shape),
                int64_array(*shape),
                element_strides,
                address,
            )
        )
        register_finalizer(self, _destroy_tensor, tensor)
        return tensor


# Creating descriptors costs more than a launch, and loops reuse the same addresses.
@functools.lru_cache(maxsize=CACHE_CAPACITY)
def _get_tensor_descriptors(*views: View) -> _TensorDescriptors:
    return _TensorDescriptors(*views)


class _Program:
    """A program, built once per combination of types. `expressions` are ordered by role."""

    def __init__(self, kind: int, *expressions: str | None) -> None:
        self._kind, self._expressions = kind, expressions
        self._built: dict[tuple[int, ...], ctypes.c_void_p] = {}

    def __getstate__(self) -> dict[str, object]:
        """Omits the built programs, whose handles are destroyed with this object."""
        return {**vars(self), "_built": {}}

    def _build_for_types(self, codes: tuple[int, ...]) -> ctypes.c_void_p:
        program = ctypes.c_void_p()
        check_status(_create(ctypes.byref(program), self._kind))
        register_finalizer(self, _destroy, program)
        for position, code in enumerate(codes, 1):
            check_status(
                _add_argument(program, _OUTPUT if position == len(codes) else _INPUT, code)
            )
        for role, expression in enumerate(self._expressions):
            if expression is not None:
                check_status(_set_expression(program, role, expression.encode(), None))
        check_status(_build(program, 0))
        return self._built.setdefault(codes, program)

    def __call__(self, *inputs: Array, out: Array) -> None:
        tensors = _get_tensor_descriptors(*map(get_array_view, inputs), get_array_view(out, True))
        program = self._built.get(tensors.codes) or self._build_for_types(tensors.codes)
        tensors.operands.run(_run, program, len(inputs) + 1, tensors.handles)


class Map(_Program):
    """Computes out = expression, a CUDA C++ expression in the broadcast inputs x, y and z."""

    def __init__(self, expression: str) -> None:
        super().__init__(_MAP, expression)


class Reduction(_Program):
    """Reduces along the axes that `out` lacks or has with extent 1.

    `combine` is an expression in the partial results a and b; the default is their sum.
    """

    def __init__(
        self, transform: str | None = None, combine: str | None = None, identity: str | None = None
    ) -> None:
        super().__init__(_REDUCE, transform, combine, identity)
