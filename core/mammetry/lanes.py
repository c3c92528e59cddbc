"""Vectors for numba, for loops that its own vectoriser declines.

``Lanes`` are LLVM's generic vectors, which it lowers to whatever the processor has. They hold floats or
unsigned integers, and their width is a constant: 8, 16, 32 or 64. Arithmetic works lane by lane, and a scalar
operand stands for itself in every lane. A comparison gives a mask, a uint64 with one bit a lane.
``Rows`` is a table of vectors, indexed like a list. No bounds are checked.

numba's cache notices an edit only to the file of the function that it holds. After editing this file, or a
compiled function that others call, or after moving a type that they take, delete their ``__pycache__``.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

Lanes = Any
Rows = Any


def intrinsic(typing: Callable[..., Any]) -> Any:
    """numba's decorator, whose own annotation describes the typing function and not the compiled one."""
    return extending.intrinsic(prefer_literal=True)(typing)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


class _Rows(types.Type):
    def __init__(self, row: _Lanes) -> None:
        self.row = row
        super().__init__(f"Rows({row})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))  # type: ignore[no-untyped-call]


@register_model(_Rows)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, rows: _Rows) -> None:
        members = [("owner", types.MemInfoPointer(types.byte)), ("first", types.CPointer(rows.row))]
        super().__init__(manager, rows, members)  # type: ignore[no-untyped-call]


def _vector(context: Any, builder: Any, value: Any, source: Any, target: _Lanes) -> Any:
    """A scalar as lanes of type ``target``, or lanes as floats."""
    vector = context.get_value_type(target)
    if not isinstance(source, _Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(ir.Undefined), scalar, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, target.width)(None))
    return value if source == target else builder.uitofp(value, vector)


def _width(width: Any) -> int:
    """A width is given as a constant, or as other lanes."""
    return int(width.width if isinstance(width, _Lanes) else width.literal_value)


@intrinsic
def zeros(_: Any, like: Any, width: Any) -> Any:
    """Lanes of the element type of ``like``, which is an array or a scalar type."""
    lanes = _Lanes(like.dtype, _width(width))
    return lanes(like, width), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def spread(_: Any, value: Any, like: Any) -> Any:
    """A scalar, or integer lanes, as lanes of the type of ``like``, or of its rows."""
    lanes = like.row if isinstance(like, _Rows) else like

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector(context, builder, args[0], value, lanes)

    return lanes(value, like), emit


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(lanes).as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """``width`` values of a contiguous array, from the flat index ``start``."""
    lanes = _Lanes(array.dtype, _width(width))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes), align=1)

    return lanes(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Writes what ``load`` reads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, lanes), align=1)

    return types.void(array, types.intp, _Lanes(array.dtype, lanes.width)), emit


@intrinsic
def new_rows(_: Any, count: Any, like: Any) -> Any:
    """``count`` uninitialised rows, each of the type of the lanes ``like``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_bytes = like.width * like.dtype.bitwidth // 8
        size = builder.mul(args[0], args[0].type(row_bytes))
        rows = cgutils.create_struct_proxy(signature.return_type)(context, builder)
        rows.owner = context.nrt.meminfo_alloc_aligned(builder, size, row_bytes)
        rows.first = builder.bitcast(context.nrt.meminfo_data(builder, rows.owner), rows.first.type)
        return rows._getvalue()

    return _Rows(like)(types.intp, like), emit


@intrinsic
def _length(_: Any, lanes: Any) -> Any:
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.width)


@intrinsic
def _get_row(_: Any, rows: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.gep(builder.extract_value(args[0], 1), [args[1]]))

    return rows.row(rows, types.intp), emit


@intrinsic
def _set_row(_: Any, rows: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.gep(builder.extract_value(args[0], 1), [args[1]])
        builder.store(_vector(context, builder, args[2], value, rows.row), address)

    return types.void(rows, types.intp, value), emit


overload(len)(lambda x: (lambda x: _length(x)) if isinstance(x, _Lanes) else None)
overload(operator.getitem)(lambda x, n: (lambda x, n: _get_row(x, n)) if isinstance(x, _Rows) else None)
overload(operator.setitem)(
    lambda x, n, y: (lambda x, n, y: _set_row(x, n, y)) if isinstance(x, _Rows) else None
)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """``chosen`` in the lanes of ``mask``, and ``other`` in the rest."""
    lanes = chosen if isinstance(chosen, _Lanes) else other

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [_vector(context, builder, args[n], signature.args[n], lanes) for n in (1, 2)]
        bits = builder.trunc(args[0], ir.IntType(lanes.width))
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes.width)), *operands)

    return lanes(types.uint64, chosen, other), emit


def _binary(rule: Callable[[Any, bool, Any, Any], Any], *symbols: Any, mask: bool = False) -> Any:
    """The operation that ``rule(builder, are_floats, x, y)`` emits, and the meaning of ``symbols``."""

    @intrinsic
    def operation(_: Any, x: Any, y: Any) -> Any:
        lanes = x if isinstance(x, _Lanes) else y

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = [_vector(context, builder, args[n], signature.args[n], lanes) for n in (0, 1)]
            result = rule(builder, isinstance(lanes.dtype, types.Float), *operands)
            if mask:
                return builder.zext(builder.bitcast(result, ir.IntType(lanes.width)), ir.IntType(64))
            return result

        return (types.uint64 if mask else lanes)(x, y), emit

    for symbol in symbols:
        overload(symbol)(
            lambda x, y: (lambda x, y: operation(x, y)) if _Lanes in (type(x), type(y)) else None
        )
    return operation


def _compare(symbol: str) -> Callable[[Any, bool, Any, Any], Any]:
    return lambda b, floats, x, y: (b.fcmp_ordered if floats else b.icmp_unsigned)(symbol, x, y)


def _minus(builder: Any, floats: bool, x: Any, y: Any) -> Any:
    return (builder.fsub if floats else builder.sub)(x, y)


def _maximum(builder: Any, floats: bool, x: Any, y: Any) -> Any:
    return builder.select(_compare(">")(builder, floats, x, y), x, y)


_binary(lambda b, floats, x, y: (b.fadd if floats else b.add)(x, y), operator.add, operator.iadd)
_binary(_minus, operator.sub, operator.isub)
_binary(lambda b, _, x, y: b.fmul(x, y), operator.mul)
_binary(lambda b, _, x, y: b.fdiv(x, y), operator.truediv)
_binary(_compare(">"), operator.gt, mask=True)
_binary(_compare("=="), operator.eq, mask=True)
maximum = _binary(_maximum)
minimum = _binary(lambda b, floats, x, y: b.select(_compare("<")(b, floats, x, y), x, y))
beyond = _binary(lambda b, floats, x, y: _minus(b, floats, _maximum(b, floats, x, y), y))
"""``beyond(x, y)`` is x - y where that is positive, and 0 elsewhere."""
