"""Short vectors of float32 as values inside kernels.

LLVM keeps them in registers and splits them to suit the processor, so one source serves every CPU.
`+`, `-`, `*` and `/` work lane by lane.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from rubrika.kernels.arrays import Array

# Typed loosely, since kernels call an intrinsic without its first parameter.
intrinsic: Any = extending.intrinsic

_LINE = 16
_FLAGS = ["contract"]
_INDEX = ir.IntType(32)


def aligned(rows: int, width: int) -> Array:
    """Return an uninitialised float32 array whose vectors do not straddle cache lines."""
    room = np.empty(rows * width + _LINE, np.float32)
    skip = -room.ctypes.data // room.itemsize % _LINE
    return room[skip : skip + rows * width].reshape(rows, width)


def aligned_copy(array: Array) -> Array:
    copy = aligned(*array.shape)
    copy[:] = array
    return copy


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.width))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, context.get_value_type(vector).as_pointer()), [args[1]])


def _zeros(vector: Any) -> Any:
    return ir.Constant(vector.type, None)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, row: Any, width: Any) -> Any:
    """Return `array[row]` of a contiguous float32 array whose rows have the constant `width`."""
    vector = Vector(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=4)

    return vector(array, types.int64, width), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, vector: Any) -> Any:
    """`array[row] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=4)

    return types.void(array, types.int64, vector), emit


@intrinsic(prefer_literal=True)
def spread(typing: Any, value: Any, width: Any) -> Any:
    """Return a vector with `value` in every lane."""
    vector = Vector(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(context.get_value_type(vector), None), args[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INDEX, vector.width), None))

    return vector(types.float32, width), emit


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    return types.float32(vector, types.int32), lambda context, builder, _, args: builder.extract_element(
        *args
    )


@intrinsic
def where_positive(typing: Any, test: Any, vector: Any) -> Any:
    """Return `vector` in the lanes where `test` is above zero, and zero in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _zeros(args[0])), args[1], _zeros(args[0]))

    return vector(test, vector), emit


@intrinsic
def root(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        name = f"llvm.sqrt.v{vector.width}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return vector(vector), emit


def _fold(builder: Any, vector: Any, join: Callable[[Any, Any], Any]) -> Any:
    while (half := vector.type.count // 2) > 0:
        masks = (ir.Constant(ir.VectorType(_INDEX, half), list(range(at, at + half))) for at in (0, half))
        vector = join(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))
    return builder.extract_element(vector, _INDEX(0))


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    return types.float32(vector), lambda context, builder, _, args: _fold(builder, args[0], builder.fadd)


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _fold(builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

    return types.float32(vector), emit


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(operation, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=_FLAGS)


for _operation, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define(_operation, _instruction)
