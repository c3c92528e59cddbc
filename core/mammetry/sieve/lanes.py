"""A vector of LANES numbers that numba keeps in registers: one sample from each of LANES lines.

The sieve carries a value from each sample to the next, in place, which numba's own vectoriser declines.
LLVM splits these vectors to suit whatever processor it finds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 64


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"SieveVector({element})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    first = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(first, context.get_value_type(_Vector(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """LANES elements of a contiguous array, from the flat index ``at``. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """The reverse of ``load``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, _Vector(array.dtype)), emit


def _chooser(comparison: str) -> Any:
    @intrinsic
    def choose(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            compare = builder.fcmp_ordered if isinstance(a.element, types.Float) else builder.icmp_unsigned
            return builder.select(compare(comparison, *arguments), *arguments)

        return a(a, a), emit

    return choose


minimum, maximum = _chooser("<"), _chooser(">")
