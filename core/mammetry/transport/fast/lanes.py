"""Vectors for numba: one value for each of ``WIDTH`` pixels, worked on at once.

``Lanes`` are LLVM's generic vectors, which it lowers to whatever the processor has. Arithmetic works lane by
lane, and a scalar operand stands for itself in every lane. A comparison gives a mask: an unsigned integer
with one bit a lane. ``Rows`` is a table of vectors, indexed like a list.

numba's cache does not notice edits to a callee in another file. After editing this package, delete its
``__pycache__``.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 32
Mask = np.uint32
NO_LANES = Mask(0)
EVERY_LANE = ~NO_LANES

_MASK = types.uint32
_BITS = ir.VectorType(ir.IntType(1), WIDTH)

Lanes = Any
Rows = Any


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _Rows(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Rows({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


@register_model(_Rows)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, rows: _Rows) -> None:
        members = [("owner", types.MemInfoPointer(types.byte)), ("first", types.CPointer(_Lanes(rows.dtype)))]
        super().__init__(manager, rows, members)


@intrinsic
def new_rows(_: Any, count: Any, like: Any) -> Any:
    """``count`` uninitialised rows of the element type of ``like``: an array, rows, lanes or a scalar type."""
    dtype = like.dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_bytes = WIDTH * dtype.bitwidth // 8
        size = builder.mul(args[0], args[0].type(row_bytes))
        rows = cgutils.create_struct_proxy(signature.return_type)(context, builder)
        rows.owner = context.nrt.meminfo_alloc_aligned(builder, size, row_bytes)
        rows.first = builder.bitcast(context.nrt.meminfo_data(builder, rows.owner), rows.first.type)
        return rows._getvalue()

    return _Rows(dtype)(types.intp, like), emit


@intrinsic
def _first(_: Any, rows: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_value(args[0], 1)

    return types.CPointer(_Lanes(rows.dtype))(rows), emit


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(_Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The ``WIDTH`` values of a contiguous array from flat index ``start``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return _Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Writes what ``load`` reads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, _Lanes(array.dtype)), emit


def _vector(context: Any, builder: Any, value: Any, source: Any, target: _Lanes) -> Any:
    """Lanes or a scalar as lanes of type ``target``. Integers are unsigned."""
    vector = context.get_value_type(target)
    if not isinstance(source, _Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(ir.Undefined), scalar, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))
    if source == target:
        return value
    if isinstance(target.dtype, types.Float):
        return (builder.fpext if isinstance(source.dtype, types.Float) else builder.uitofp)(value, vector)
    return (builder.zext if source.dtype.bitwidth < target.dtype.bitwidth else builder.trunc)(value, vector)


@intrinsic
def spread(_: Any, value: Any, like: Any) -> Any:
    """A scalar, or other lanes, as lanes of the element type of ``like``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector(context, builder, args[0], value, signature.return_type)

    return _Lanes(like.dtype)(value, like), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """``chosen`` in the lanes of ``mask``, and ``other`` in the rest."""
    lanes = chosen if isinstance(chosen, _Lanes) else other

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [_vector(context, builder, args[n], signature.args[n], lanes) for n in (1, 2)]
        return builder.select(builder.bitcast(args[0], _BITS), *operands)

    return lanes(_MASK, chosen, other), emit


def _binary(rule: Callable[[Any, bool, Any, Any], Any], *operators: Any, mask: bool = False) -> Any:
    """An operation on two operands, from ``rule(builder, are_floats, x, y)``. It also serves ``operators``."""

    @intrinsic
    def operation(_: Any, x: Any, y: Any) -> Any:
        lanes = x if isinstance(x, _Lanes) else y

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = [_vector(context, builder, args[n], signature.args[n], lanes) for n in (0, 1)]
            result = rule(builder, isinstance(lanes.dtype, types.Float), *operands)
            return builder.bitcast(result, ir.IntType(WIDTH)) if mask else result

        return (_MASK if mask else lanes)(x, y), emit

    def select(x, y):  # type: ignore[no-untyped-def]  # numba wants the annotations of the lambda: none
        return (lambda x, y: operation(x, y)) if _Lanes in (type(x), type(y)) else None

    for symbol in operators:
        overload(symbol)(select)
    return operation


def _above(builder: Any, floats: bool, x: Any, y: Any) -> Any:
    return (builder.fcmp_ordered if floats else builder.icmp_unsigned)(">", x, y)


def _minus(builder: Any, floats: bool, x: Any, y: Any) -> Any:
    return (builder.fsub if floats else builder.sub)(x, y)


def _larger(builder: Any, floats: bool, x: Any, y: Any) -> Any:
    return builder.select(_above(builder, floats, x, y), x, y)


_binary(lambda b, floats, x, y: (b.fadd if floats else b.add)(x, y), operator.add, operator.iadd)
_binary(_minus, operator.sub, operator.isub)
_binary(lambda b, _, x, y: b.fmul(x, y), operator.mul)
_binary(lambda b, _, x, y: b.fdiv(x, y), operator.truediv)
_binary(_above, operator.gt, mask=True)
larger = _binary(_larger)
smaller = _binary(lambda b, floats, x, y: b.select(_above(b, floats, x, y), y, x))
beyond = _binary(lambda b, floats, x, y: _minus(b, floats, _larger(b, floats, x, y), y))
"""``beyond(x, y)`` is x - y where that is positive, and 0 elsewhere."""


@overload(operator.getitem)
def _get_row(rows, index):  # type: ignore[no-untyped-def]
    return (lambda rows, index: _first(rows)[index]) if isinstance(rows, _Rows) else None


@overload(operator.setitem)
def _set_row(rows, index, value):  # type: ignore[no-untyped-def]
    def set_row(rows, index, value):  # type: ignore[no-untyped-def]
        _first(rows)[index] = spread(value, rows)

    return set_row if isinstance(rows, _Rows) else None
