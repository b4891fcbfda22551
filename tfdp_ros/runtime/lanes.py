"""A vector of 16 numbers for compiled code, on which arithmetic is done lane by lane.

LLVM declines to vectorise loops that read and write many arrays, so the hot ones say it
themselves. The same source runs on any processor, at the width that it has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


class Lanes(types.Type):
    """Of float32, or of uint32, which wraps round."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _widened(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(given, Lanes):
        return value
    empty, word = ir.Constant(context.get_value_type(lanes), ir.Undefined), ir.IntType(32)
    first = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), word(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(word, WIDTH)(None))


def _binary(name: Any, on_floats: Callable[..., Any] | None, on_words: Any = None) -> None:
    """Teach Numba an operation between two vectors, or a vector and a scalar."""

    def typer(a: Any, b: Any) -> Lanes | None:
        return next((each for each in (a, b) if isinstance(each, Lanes)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type
        pairs = zip(values, signature.args, strict=True)
        operation: Any = on_floats if lanes.dtype == types.float32 else on_words
        return operation(builder, *(_widened(context, builder, *pair, lanes) for pair in pairs))

    type_callable(name)(lambda _: typer)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(name, *operands)(lower)


def minimum(a: Any, b: Any) -> Any:
    """The lesser of each lane of words."""
    return min(a, b)


def maximum(a: Any, b: Any) -> Any:
    """The greater of each lane of floats."""
    return max(a, b)


_B = ir.IRBuilder
_binary(operator.add, _B.fadd, _B.add)
_binary(operator.sub, _B.fsub, _B.sub)
_binary(operator.mul, _B.fmul, _B.mul)
_binary(operator.truediv, _B.fdiv)
_binary(operator.and_, None, _B.and_)
_binary(operator.or_, None, _B.or_)
_binary(operator.xor, None, _B.xor)
_binary(operator.rshift, None, _B.lshr)
_binary(maximum, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
_binary(minimum, None, lambda code, a, b: code.select(code.icmp_unsigned("<", a, b), a, b))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = context.get_value_type(Lanes(kind.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(function)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index : index + WIDTH]` of a contiguous array."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Lanes(array.dtype)(array, types.int64), lower


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Set `array[index : index + WIDTH]` to a vector or a scalar."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = _widened(context, builder, values[2], value, Lanes(array.dtype))
        builder.store(vector, _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, value), lower


@_intrinsic
def square_root(_: Any, floats: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        shape = ir.FunctionType(values[0].type, [values[0].type])
        root = cgutils.get_or_insert_function(builder.module, shape, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(root, values)

    return floats(floats), lower


@_intrinsic
def as_floats(_: Any, words: Any) -> Any:
    """For words below 2**31."""
    floats = Lanes(types.float32)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(floats))

    return floats(words), lower


@_intrinsic
def differ(_: Any, a: Any, b: Any) -> Any:
    """Whether any lane of words does."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("!=", *values), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), lower
