"""A vector of 16 floats for numba, with arithmetic operators.

LLVM maps it to whatever the processor has: one AVX-512 register, two of AVX2, four of NEON. Kernels that
use it are vectorised as written, where numba's own vectoriser gives up on gathers and selections.

Positions are flat offsets into C-contiguous arrays, and are not checked: callers pad their arrays to whole
vectors. Integers ride in the lanes as bit patterns, which the operators must not be given.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
ALL_LANES = (1 << LANES) - 1

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, _FLOATS)


_VECTOR = _VectorType()
_OFFSET = types.int64
_ARRAY = object()

Vector = Any  # as kernels see it
Value = Any  # as LLVM does


def _instruction(result: Any, *wanted: Any) -> Callable[[Callable[..., Value]], Any]:
    """Turn a function that emits LLVM instructions into one that kernels can call.

    An array arrives as a pointer to its data, and a scalar given for a vector fills every lane.
    """

    def define(emit: Callable[..., Value]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Value:
            values = []
            for value, given, kind in zip(
                cgutils.unpack_tuple(builder, packed[0]), signature.args[0], wanted, strict=True
            ):
                if kind is _ARRAY:
                    values.append(context.make_array(given)(context, builder, value).data)
                elif kind is _VECTOR and given != _VECTOR:
                    values.append(_fill(builder, context.cast(builder, value, given, types.float32)))
                else:
                    values.append(context.cast(builder, value, given, kind))
            outcome = emit(builder, *values)
            if isinstance(outcome, list):
                return context.make_tuple(builder, result, outcome)
            return context.get_dummy_value() if outcome is None else outcome

        def typed(_: Any, *arguments: Any) -> Any:
            if all(given.is_c_contig for given in arguments if isinstance(given, types.Array)):
                return result(types.StarArgTuple.from_types(arguments)), generate
            return None

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return define


def _shuffle(builder: ir.IRBuilder, first: Value, second: Value, lanes: Iterable[int]) -> Value:
    chosen = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(chosen))(chosen))


def _fill(builder: ir.IRBuilder, scalar: Value, count: int = LANES) -> Value:
    single = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _INT(0))
    return _shuffle(builder, single, single, [0] * count)


def _join(builder: ir.IRBuilder, pieces: list[Value]) -> Value:
    if len(pieces) == 1:
        return pieces[0]
    half = len(pieces) // 2
    first, second = _join(builder, pieces[:half]), _join(builder, pieces[half:])
    return _shuffle(builder, first, second, range(2 * first.type.count))


def _address(builder: ir.IRBuilder, data: Value, offset: Value, width: int = LANES) -> Value:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(ir.FloatType(), width).as_pointer())


def _call(builder: ir.IRBuilder, name: str, *arguments: Value, returns: Any = None) -> Value:
    shape = ir.FunctionType(returns or arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


# Memory


@_instruction(_VECTOR, _ARRAY, _OFFSET)
def load(builder: ir.IRBuilder, data: Value, offset: Value) -> Value:
    return builder.load(_address(builder, data, offset), align=4)


@_instruction(_VECTOR, _ARRAY, _OFFSET)
def load_one(builder: ir.IRBuilder, data: Value, offset: Value) -> Value:
    """Fill every lane with one element."""
    return _fill(builder, builder.load(builder.gep(data, [offset])))


@_instruction(types.none, _ARRAY, _OFFSET)
def prefetch(builder: ir.IRBuilder, data: Value, offset: Value) -> None:
    """Start to bring an element into the cache. One past the array's end does no harm."""
    for_reading, keep_in_cache, is_data = _INT(0), _INT(3), _INT(1)
    address = _address(builder, data, offset)
    _call(builder, "llvm.prefetch.p0", address, for_reading, keep_in_cache, is_data, returns=ir.VoidType())


@_instruction(types.none, _ARRAY, _OFFSET, _VECTOR)
def store(builder: ir.IRBuilder, data: Value, offset: Value, vector: Value) -> None:
    builder.store(vector, _address(builder, data, offset), align=4)


@_instruction(_VECTOR, _ARRAY, _OFFSET, types.int32)
def load_first(builder: ir.IRBuilder, data: Value, offset: Value, count: Value) -> Value:
    """Load at most `count` elements, and zeros after them. This needs no padding."""
    arguments = [_address(builder, data, offset), _INT(4), _first(builder, count), _FLOATS(None)]
    return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", *arguments, returns=_FLOATS)


@_instruction(types.none, _ARRAY, _OFFSET, _VECTOR, types.int32)
def store_first(builder: ir.IRBuilder, data: Value, offset: Value, vector: Value, count: Value) -> None:
    """Store at most `count` lanes. This needs no padding."""
    address = _address(builder, data, offset)
    with builder.if_else(builder.icmp_signed("<", count, _INT(LANES)), likely=False) as (partial, whole):
        with partial:  # masked stores are slow on AMD's processors
            arguments = [vector, address, _INT(4), _first(builder, count)]
            _call(builder, f"llvm.masked.store.v{LANES}f32.p0", *arguments, returns=ir.VoidType())
        with whole:
            builder.store(vector, address, align=4)


def _first(builder: ir.IRBuilder, count: Value) -> Value:
    return builder.icmp_signed("<", _INTS(list(range(LANES))), _fill(builder, count))


def _square_rows(builder: ir.IRBuilder, data: Value, corner: Value, stride: Value) -> list[Value]:
    starts = (builder.add(corner, builder.mul(stride, stride.type(row))) for row in range(4))
    return [_address(builder, data, start, 4) for start in starts]


@_instruction(_VECTOR, _ARRAY, _OFFSET, _OFFSET)
def load_square(builder: ir.IRBuilder, data: Value, corner: Value, stride: Value) -> Value:
    """Load 4 x 4 elements of a grid, row by row."""
    return _join(builder, [builder.load(row, align=4) for row in _square_rows(builder, data, corner, stride)])


@_instruction(types.none, _ARRAY, _OFFSET, _OFFSET, _VECTOR)
def store_square(builder: ir.IRBuilder, data: Value, corner: Value, stride: Value, vector: Value) -> None:
    for row, address in enumerate(_square_rows(builder, data, corner, stride)):
        builder.store(_shuffle(builder, vector, vector, range(4 * row, 4 * row + 4)), address, align=4)


def _transpose(builder: ir.IRBuilder, points: list[Value]) -> list[Value]:
    """Turn 8 points into a vector for each axis. Every shuffle stays within 128 bits, where it is cheap."""
    per_quad = 4 // points[0].type.count
    rows = [
        _join(builder, points[at : at + per_quad] + points[at + 4 : at + 4 + per_quad])
        for at in range(0, 4, per_quad)
    ]
    for _ in range(len(rows) // 2):
        pairs = list(zip(rows[::2], rows[1::2], strict=True))
        rows = [_alternate(builder, *pair, first) for first in (0, 1) for pair in pairs]
    return rows


def _alternate(builder: ir.IRBuilder, left: Value, right: Value, first: int) -> Value:
    """Take every second lane of two 8-lane vectors."""
    return _shuffle(builder, left, right, [first + lane for lane in (0, 2, 8, 10, 4, 6, 12, 14)])


def _gather(width: int, dims: int) -> Any:
    """Define gather(points, indices, offset): a vector for each axis of 16 points that are `width` wide."""

    def gather(builder: ir.IRBuilder, points: Value, indices: Value, offset: Value) -> list[Value]:
        # One load a point and a transpose beat the processor's own gather of one float a lane.
        rows = builder.bitcast(points, ir.VectorType(ir.FloatType(), width).as_pointer())
        loaded = []
        for lane in range(LANES):
            index = builder.load(builder.gep(indices, [builder.add(offset, offset.type(lane))]))
            loaded.append(builder.load(builder.gep(rows, [builder.zext(index, offset.type)]), align=4))
        halves = [_transpose(builder, loaded[start : start + 8]) for start in (0, 8)]
        return [_join(builder, [half[axis] for half in halves]) for axis in range(dims)]

    return _instruction(types.UniTuple(_VECTOR, dims), _ARRAY, _ARRAY, _OFFSET)(gather)


gather_xy = _gather(width=2, dims=2)
gather_xyz = _gather(width=4, dims=3)


# Arithmetic


def _operator(name: str, *symbols: Any) -> None:
    @_instruction(_VECTOR, _VECTOR, _VECTOR)
    def apply(builder: ir.IRBuilder, left: Value, right: Value) -> Value:
        return getattr(builder, name)(left, right, flags=("contract",))

    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _VECTOR in (left, right) else None

    for symbol in symbols:
        overload(symbol, strict=False, jit_options={"forceinline": True})(implement)


_operator("fadd", operator.add, operator.iadd)
_operator("fsub", operator.sub, operator.isub)
_operator("fmul", operator.mul, operator.imul)
_operator("fdiv", operator.truediv, operator.itruediv)


@_instruction(_VECTOR, _VECTOR)
def splat(builder: ir.IRBuilder, vector: Value) -> Value:
    """Fill every lane with a scalar."""
    return vector


@_instruction(_VECTOR, _VECTOR)
def absolute(builder: ir.IRBuilder, vector: Value) -> Value:
    return _call(builder, f"llvm.fabs.v{LANES}f32", vector)


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def where_less(builder: ir.IRBuilder, left: Value, right: Value, if_less: Value, otherwise: Value) -> Value:
    return builder.select(builder.fcmp_ordered("<", left, right), if_less, otherwise)


def _smaller(builder: ir.IRBuilder, left: Value, right: Value) -> Value:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _larger(builder: ir.IRBuilder, left: Value, right: Value) -> Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _reduction(combine: Callable[[ir.IRBuilder, Value, Value], Value]) -> Any:
    def reduce(builder: ir.IRBuilder, vector: Value) -> Value:
        while (half := vector.type.count // 2) >= 1:
            low, high = (_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
            vector = combine(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    return _instruction(types.float32, _VECTOR)(reduce)


minimum = _instruction(_VECTOR, _VECTOR, _VECTOR)(_smaller)
maximum = _instruction(_VECTOR, _VECTOR, _VECTOR)(_larger)
lane_min = _reduction(_smaller)
lane_max = _reduction(_larger)
lane_sum = _reduction(ir.IRBuilder.fadd)


@_instruction(types.UniTuple(types.float32, 4), _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def lane_sums(builder: ir.IRBuilder, *vectors: Value) -> list[Value]:
    """Sum four vectors for little more than the price of one."""

    def fold(vector: Value) -> Value:
        half = vector.type.count // 2
        return builder.fadd(*(_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half)))

    def add_pairs(left: Value, right: Value) -> Value:
        return builder.fadd(_alternate(builder, left, right, 0), _alternate(builder, left, right, 1))

    a, b, c, d = map(fold, vectors)
    sums = fold(add_pairs(add_pairs(a, b), add_pairs(c, d)))
    return [builder.extract_element(sums, _INT(lane)) for lane in range(4)]


@_instruction(types.UniTuple(_VECTOR, 2), _VECTOR)
def split_exponent(builder: ir.IRBuilder, vector: Value) -> list[Value]:
    """Write positive x as m 2^e with m in [1, 2); return m and e."""
    bits = builder.bitcast(vector, _INTS)
    exponent = builder.sub(builder.lshr(bits, _INTS(23)), _INTS(127))
    mantissa = builder.or_(builder.and_(bits, _INTS(0x007FFFFF)), _INTS(0x3F800000))
    return [builder.bitcast(mantissa, _FLOATS), builder.sitofp(exponent, _FLOATS)]


@_instruction(types.UniTuple(_VECTOR, 2), _VECTOR)
def split_power(builder: ir.IRBuilder, vector: Value) -> list[Value]:
    """Write x, from -126 to 127, as a whole w and a fraction f in [0, 1); return 2^w and f."""
    whole = _call(builder, f"llvm.floor.v{LANES}f32", vector)
    bits = builder.shl(builder.add(builder.fptosi(whole, _INTS), _INTS(127)), _INTS(23))
    return [builder.bitcast(bits, _FLOATS), builder.fsub(vector, whole)]


@_instruction(_VECTOR, _VECTOR)
def bits_as_number(builder: ir.IRBuilder, vector: Value) -> Value:
    return builder.sitofp(builder.bitcast(vector, _INTS), _FLOATS)


@_instruction(_VECTOR, _VECTOR)
def number_as_bits(builder: ir.IRBuilder, vector: Value) -> Value:
    return builder.bitcast(builder.fptosi(vector, _INTS), _FLOATS)


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR)
def add_pair_products(builder: ir.IRBuilder, total: Value, left: Value, right: Value) -> Value:
    """Take each lane as two int16, and add both products to the total, an int32. x86 has this built in."""
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, halves), wide) for pairs in (left, right)))
    even, odd = (_shuffle(builder, products, products, range(first, 2 * LANES, 2)) for first in (0, 1))
    return builder.bitcast(builder.add(builder.bitcast(total, _INTS), builder.add(even, odd)), _FLOATS)


# Selection. A set of lanes is an integer with a bit for each.


@_instruction(types.int64, _VECTOR, _VECTOR)
def lanes_below(builder: ir.IRBuilder, vector: Value, limit: Value) -> Value:
    bits = builder.bitcast(builder.fcmp_ordered("<", vector, limit), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


@_instruction(types.int64, types.int64)
def count_lanes(builder: ir.IRBuilder, lanes: Value) -> Value:
    return _call(builder, "llvm.ctpop.i64", lanes)


@_instruction(_VECTOR, types.int32)
def count_from(builder: ir.IRBuilder, first: Value) -> Value:
    """Return the integers first, first + 1, ..."""
    return builder.bitcast(builder.add(_fill(builder, first), _INTS(list(range(LANES)))), _FLOATS)


@_instruction(types.none, _ARRAY, _OFFSET, _VECTOR, types.int64)
def store_lanes(builder: ir.IRBuilder, data: Value, offset: Value, vector: Value, lanes: Value) -> None:
    """Store the chosen lanes side by side, without a branch. Up to 16 elements are overwritten."""
    table = _packing_table(builder.module)
    for start in (0, 8):
        half = _shuffle(builder, vector, vector, range(start, start + 8))
        chosen = builder.and_(builder.lshr(lanes, lanes.type(start)), lanes.type(0xFF))
        digits = _fill(builder, builder.load(builder.gep(table, [_INT(0), chosen])), 8)
        sources = builder.and_(builder.lshr(digits, digits.type(list(range(0, 32, 4)))), digits.type(7))
        packed = half
        for lane in map(_INT, range(8)):  # LLVM turns this into one permutation
            moved = builder.extract_element(half, builder.extract_element(sources, lane))
            packed = builder.insert_element(packed, moved, lane)
        builder.store(packed, _address(builder, data, offset, 8), align=4)
        offset = builder.add(offset, _call(builder, "llvm.ctpop.i64", chosen))


def _packing_table(module: ir.Module) -> Value:
    """For each set of 8 lanes, the order that puts its members first, as hexadecimal digits.

    LLVM would split a load of eight indices into eight loads, and then miss the permutation.
    """
    if "lane_packing" not in module.globals:
        orders = (sorted(range(8), key=lambda lane: not chosen >> lane & 1) for chosen in range(256))
        rows = [sum(lane << 4 * place for place, lane in enumerate(order)) for order in orders]
        cgutils.global_constant(module, "lane_packing", ir.ArrayType(_INT, 256)(rows))
    return module.globals["lane_packing"]
