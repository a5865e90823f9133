"""A dense layer in float32, compiled to vector instructions.

Each output is summed in the order of the inputs, so a row's result does not depend on its batch, as that of
a library's matrix product does. Inputs that are zero, as most features and ReLU units are, are skipped.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from trash_env.support.arrays import Floats
from trash_env.support.intrinsics import typed_intrinsic
from trash_env.support.jit import kernel

BLOCK = 64
"""Inputs, and at most outputs, that are handled at once. Every row is padded to a multiple of it."""
TILE = 4
"""Rows that are handled at once. Every batch is padded to a multiple of it."""
RELU, LINEAR = np.float32(0), np.float32(-np.inf)
"""Values of `floor`."""

_NARROW = BLOCK // 2
_CACHE_LINE = 64
_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


def padded(count: int, multiple: int = BLOCK) -> int:
    return -(-count // multiple) * multiple


def packed(weight: Floats, bias: Floats) -> Floats:
    """A layer as `dense` takes it: the weights, inputs by padded outputs, then the bias."""
    inputs, outputs = weight.shape
    shape = inputs + 1, _NARROW if outputs <= _NARROW else padded(outputs)
    layer = aligned(np.zeros(shape, np.float32))
    layer[:inputs, :outputs], layer[-1, :outputs] = weight, bias
    return layer


def aligned(array: Floats) -> Floats:
    """A copy that starts a cache line. A vector that straddles two takes twice as long to load."""
    memory = np.empty(array.size + _CACHE_LINE, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    copy = memory[start : start + array.size].reshape(array.shape)
    copy[:] = array
    return copy


@kernel
def dense(inputs: Floats, layer: Floats, shared: Floats, floor: np.float32, groups: int, out: Floats) -> None:
    """out = max(inputs @ weight + bias + shared, floor), on padded arrays of rows by groups by units.

    Only the first `groups` are worked out. `shared` has one group, which is added to all, or no rows.
    """
    for group in range(groups):
        for row in range(0, len(inputs), TILE):
            if layer.shape[1] == _NARROW:
                _tile(inputs, layer, shared, floor, out, row, group, 0, _NARROW)
                continue
            for column in range(0, layer.shape[1], BLOCK):
                _tile(inputs, layer, shared, floor, out, row, group, column, BLOCK)


@typed_intrinsic
def _tile(
    _: Any,
    inputs: Any,
    layer: Any,
    shared: Any,
    floor: Any,
    out: Any,
    row: Any,
    group: Any,
    column: Any,
    width: Any,
) -> Any:
    """`dense` for TILE rows and `width` columns, a constant, with the sums held in registers."""
    if not isinstance(width, numba.types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        code = _TileCode(context, builder, signature, values, width.literal_value)
        # The sums of four rows fit in the registers of AVX-512, and elsewhere one block of sums.
        together = TILE if "+avx512f" in context.codegen().magic_tuple()[2] else BLOCK // width.literal_value
        with cgutils.for_range_slice(builder, _INT64(0), _INT64(TILE), _INT64(together)) as (first, _):
            code.multiply([builder.add(builder.add(values[5], first), _INT64(n)) for n in range(together)])

    index = numba.int64
    return numba.void(inputs, layer, shared, numba.float32, out, index, index, index, width), generate


class _TileCode:
    """Writes the LLVM code of `_tile`."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any, width: int) -> None:
        self.context, self.builder, self.vector = context, builder, ir.VectorType(_FLOAT, width)
        self.inputs, self.layer, self.shared, self.floor, self.out = zip(
            signature.args[:5], values, strict=False
        )
        self.group, self.column = values[6:8]

    def multiply(self, rows: list[Any]) -> None:
        builder, zero = self.builder, _INT64(0)
        count = builder.sub(self._length(self.layer), _INT64(1))
        sums = [cgutils.alloca_once_value(builder, self._load(self.layer, count, self.column)) for _ in rows]
        with builder.if_then(cgutils.is_not_null(builder, self._length(self.shared))):
            for row, total in zip(rows, sums, strict=True):
                builder.store(
                    builder.fadd(builder.load(total), self._load(self.shared, row, zero, self.column)), total
                )

        with cgutils.for_range_slice(builder, zero, count, _INT64(BLOCK)) as (start, _):
            left = cgutils.alloca_once_value(builder, self._nonzero(rows, start, builder.sub(count, start)))
            test, step, done = (builder.append_basic_block() for _ in range(3))
            builder.branch(test)
            builder.position_at_end(test)
            bits = builder.load(left)
            builder.cbranch(cgutils.is_not_null(builder, bits), step, done)
            builder.position_at_end(step)
            self._add_input(rows, sums, builder.add(start, builder.cttz(bits, cgutils.true_bit)))
            builder.store(builder.and_(bits, builder.sub(bits, _INT64(1))), left)
            builder.branch(test)
            builder.position_at_end(done)

        floor = self._repeated(self.floor[1])
        for row, total in zip(rows, map(builder.load, sums), strict=True):
            result = builder.select(builder.fcmp_ordered("<", total, floor), floor, total)
            target = self._address(self.out, row, self.group, self.column)
            builder.store(result, builder.bitcast(target, self.vector.as_pointer()), align=4)

    def _nonzero(self, rows: list[Any], start: Any, count: Any) -> Any:
        """A bit for each input of a block that is not zero in some row. A zero changes no other row's sum."""
        builder, block = self.builder, ir.VectorType(_INT32, BLOCK)
        either = block(None)
        for row in rows:
            either = builder.or_(either, self._load(self.inputs, row, self.group, start, kind=block))
        bits = builder.bitcast(builder.icmp_unsigned("!=", either, block(None)), _INT64)
        without_padding = builder.and_(bits, builder.not_(builder.shl(_INT64(-1), count)))
        return builder.select(builder.icmp_signed("<", count, _INT64(BLOCK)), without_padding, bits)

    def _add_input(self, rows: list[Any], sums: list[Any], unit: Any) -> None:
        builder, weights = self.builder, self._load(self.layer, unit, self.column)
        name, kind = f"llvm.fmuladd.v{self.vector.count}f32", ir.FunctionType(self.vector, [self.vector] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
        for row, total in zip(rows, sums, strict=True):
            value = self._repeated(builder.load(self._address(self.inputs, row, self.group, unit)))
            builder.store(builder.call(multiply_add, [value, weights, builder.load(total)]), total)

    def _repeated(self, value: Any) -> Any:
        first = self.builder.insert_element(self.vector(None), value, _INT32(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_INT32, self.vector.count)(None))

    def _load(self, array: Any, *index: Any, kind: Any = None) -> Any:
        pointer = self.builder.bitcast(self._address(array, *index), (kind or self.vector).as_pointer())
        return self.builder.load(pointer, align=4)

    def _address(self, array: Any, *index: Any) -> Any:
        return cgutils.get_item_pointer(self.context, self.builder, array[0], self._opened(array), index)

    def _length(self, array: Any) -> Any:
        return self.builder.extract_value(self._opened(array).shape, 0)

    def _opened(self, array: Any) -> Any:
        return self.context.make_array(array[0])(self.context, self.builder, array[1])
