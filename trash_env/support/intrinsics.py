"""A few machine operations that numba does not reach from plain Python. For compiled code only."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _INT64 = ir.IntType(8), ir.IntType(64)


def typed_intrinsic(define: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(define)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@typed_intrinsic
def copy_bytes(_: Any, target: Any, target_at: Any, source: Any, source_at: Any, count: Any) -> Any:
    """memcpy between contiguous int8 arrays, at flat offsets. numba would copy byte by byte."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        into = _address(context, builder, target, *values[:2])
        cgutils.raw_memcpy(builder, into, _address(context, builder, source, *values[2:4]), values[4], 1)

    return numba.void(target, numba.intp, source, numba.intp, numba.intp), generate


@typed_intrinsic
def nonzero_bits(_: Any, source: Any, source_at: Any, count: Any) -> Any:
    """A bit for each of `count` bytes, a constant, that is not zero: one vector comparison."""
    if not isinstance(count, numba.types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = ir.VectorType(_BYTE, count.literal_value)
        pointer = builder.bitcast(_address(context, builder, source, *values[:2]), vector.as_pointer())
        flags = builder.icmp_unsigned("!=", builder.load(pointer, align=1), vector(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(count.literal_value)), _INT64)

    return numba.int64(source, numba.intp, count), generate


@typed_intrinsic
def non_negative(_: Any, number: Any) -> Any:
    """The number, with a promise that it is not negative. numba then drops its test for a negative index."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", values[0], _INT64(0)))
        return values[0]

    return numba.int64(numba.int64), generate
