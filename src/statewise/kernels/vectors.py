"""Vectors of doubles for Numba, with the arithmetic operators and a few primitives.

They are LLVM's generic vector types, which it splits to fit AVX-512, AVX2 or Arm registers.
A number beside a vector stands for itself in every lane.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.extending import lower_builtin, models, register_model, type_callable

_TARGET = getattr(config, "CPU_FEATURES", None)  # set by NUMBA_CPU_NAME and NUMBA_CPU_FEATURES
_FEATURES = codegen.get_host_cpu_features() if _TARGET is None else _TARGET
PROCESSOR = f"{getattr(config, 'CPU_NAME', None) or binding.get_host_cpu_name()} {_FEATURES}"
LANES = 8 if "+avx512f" in _FEATURES else 4  # sequences in flight; wider than a register, the sums would spill
WIDE = 4 * LANES  # rows at a time in the emissions: four registers hide the latency of a sum
LOG_TINY = -320.0  # exp() stops here, far enough above underflow that products of two stay normal

Vector: TypeAlias = Any
intrinsic: Any = extending.intrinsic  # its own annotations count the typing context as an argument
_DOUBLE = ir.DoubleType()
_LONG = ir.IntType(64)
_INT = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Vector{width}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(_DOUBLE, kind.width))


def _vector_among(*kinds: Any) -> _VectorType | None:
    """The first of these Numba types that is a vector, if any is."""
    return next((kind for kind in kinds if isinstance(kind, _VectorType)), None)


def _spread(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, _VectorType):
        return value
    empty = ir.VectorType(_DOUBLE, width)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, types.float64), _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, width)(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any, returns: Any = None) -> tuple[Any, Any]:
    """The signature and code of an operation whose arguments are all vectors or numbers."""
    vector = _vector_among(*kinds)
    assert vector is not None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, vector.width) for pair in pairs))

    return (returns or vector)(*kinds), generate


def _define_operator(function: Any, instruction: str) -> None:
    """Make a Python operator work on vectors, by this LLVM instruction."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit, *signature.args)[1](context, builder, signature, values)

    type_callable(function)(lambda context: lambda left, right: _vector_among(left, right))
    for pair in [(_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)]:
        lower_builtin(function, *pair)(lower)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, "i" + _name), _instruction)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, width: int) -> Any:
    """The address of the vector that starts at an index. The last axis must be contiguous; left out, its index is 0."""
    view = context.make_array(kind)(context, builder, array)
    strides = [*cgutils.unpack_tuple(builder, view.strides)[:-1], _LONG(8)]
    pointer = builder.bitcast(view.data, ir.IntType(8).as_pointer())
    if kind.ndim == 3:  # (steps, nodes, LANES)
        strides[1] = _LONG(8 * LANES)
    for index, stride in zip(cgutils.unpack_tuple(builder, at), strides, strict=False):
        pointer = builder.gep(pointer, [builder.mul(index, stride)])
    return builder.bitcast(pointer, ir.VectorType(_DOUBLE, width).as_pointer())


def _loader(width: int) -> Any:
    """The primitive ``load(array, index)``, for vectors of this width."""

    @intrinsic
    def load(typing: Any, array: Any, at: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_pointer(context, builder, array, values[0], values[1], width), align=8)

        return _VectorType(width)(array, types.UniTuple(types.int64, len(at))), generate

    return load


def _filler(width: int) -> Any:
    """The primitive ``fill(number)``, which puts a number in every lane of a vector of this width."""

    @intrinsic
    def fill(typing: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _spread(context, builder, values[0], number, width)

        return _VectorType(width)(number), generate

    return fill


load = _loader(LANES)
load_wide = _loader(WIDE)
fill = _filler(LANES)
fill_wide = _filler(WIDE)


@intrinsic
def peek(typing: Any, array: Any, at: Any) -> Any:
    """One element, without the test for a negative index that ``array[at]`` makes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, array, values[0], values[1], 1)
        return builder.load(builder.bitcast(pointer, context.get_value_type(array.dtype).as_pointer()))

    return array.dtype(array, types.UniTuple(types.int64, len(at))), generate


@intrinsic
def look_up(typing: Any, table: Any, places: Any) -> Any:
    """``table[place]`` in each lane, for a vector of whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(table)(context, builder, values[0]).data
        found = values[1]
        indices = builder.fptosi(values[1], ir.VectorType(_INT, places.width))
        for lane in map(_INT, range(places.width)):
            entry = builder.load(builder.gep(first, [builder.extract_element(indices, lane)]))
            found = builder.insert_element(found, entry, lane)
        return found

    return places(table, places), generate


def _pick(builder: Any, vector: Any, places: Iterable[int], other: Any = None) -> Any:
    """A vector of the lanes at these places, where those of ``other`` follow those of ``vector``."""
    picks = list(places)
    return builder.shuffle_vector(vector, other or vector, ir.VectorType(_INT, len(picks))(picks))


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """The columns of the matrix whose rows are these vectors."""
    width = vectors[0].type.count
    count = len(vectors)
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_pick(builder, left, range(2 * left.type.count), right) for left, right in pairs]
    return [_pick(builder, vectors[0], range(n, width * count, width)) for n in range(width)]


def _quads(context: Any, builder: Any, kind: Any, table: Any, lines: Any, first: Any) -> Iterator[Any]:
    """For each lane, the address of ``table[line, first : first + 4]``."""
    indices = builder.fptosi(lines, ir.VectorType(_INT, LANES))
    for lane in range(LANES):
        at = cgutils.pack_array(builder, [builder.zext(builder.extract_element(indices, _INT(lane)), _LONG), first])
        yield _pointer(context, builder, kind, table, at, 4)


@intrinsic
def from_lines(typing: Any, table: Any, lines: Any, first: Any) -> Any:
    """Four vectors, of which the nth has ``table[line, first + n]`` in each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        quads = [builder.load(address, align=8) for address in _quads(context, builder, table, *values)]
        return context.make_tuple(builder, signature.return_type, _transposed(builder, quads))

    return types.UniTuple(lines, 4)(table, lines, types.int64), generate


@intrinsic
def add_to_lines(typing: Any, table: Any, lines: Any, first: Any, vectors: Any) -> Any:
    """Add four vectors to where `from_lines` would find them."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        quads = _transposed(builder, cgutils.unpack_tuple(builder, values[3]))
        for address, quad in zip(_quads(context, builder, table, *values[:3]), quads, strict=True):
            builder.store(builder.fadd(builder.load(address, align=8), quad), address, 8)

    return types.void(table, lines, types.int64, vectors), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector into an array, from the index ``at``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], vector.width), 8)

    return types.void(array, types.UniTuple(types.int64, len(at)), vector), generate


@intrinsic
def store_shorts(typing: Any, array: Any, row: Any, first: Any, vector: Any) -> Any:
    """Put a vector of whole numbers into a row of an int16 array, from the column ``first``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        view = context.make_array(array)(context, builder, values[0])
        pointer = cgutils.get_item_pointer(context, builder, array, view, values[1:3])
        shorts = ir.VectorType(ir.IntType(16), vector.width)
        builder.store(builder.fptosi(values[3], shorts), builder.bitcast(pointer, shorts.as_pointer()), 2)

    return types.void(array, types.int64, types.int64, vector), generate


def _mask(builder: Any, lanes: Any, width: int) -> Any:
    """The bits of an integer as a vector of booleans."""
    return builder.bitcast(builder.trunc(lanes, ir.IntType(width)), ir.VectorType(ir.IntType(1), width))


@intrinsic
def where(typing: Any, lanes: Any, chosen: Any, other: Any) -> Any:
    """``chosen`` in the lanes whose bit is set in the integer ``lanes``, else ``other``."""
    vector = _vector_among(chosen, other)
    assert vector is not None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            _mask(builder, values[0], vector.width),
            _spread(context, builder, values[1], chosen, vector.width),
            _spread(context, builder, values[2], other, vector.width),
        )

    return vector(types.int64, chosen, other), generate


@intrinsic
def zeros_like(typing: Any, vectors: Any) -> Any:
    """A tuple of as many vectors, all 0."""
    return vectors(vectors), lambda context, builder, signature, values: values[0].type(None)


@intrinsic
def add_where(typing: Any, lanes: Any, sums: Any, weight: Any, vectors: Any) -> Any:
    """``sums + weight * vectors`` in the given lanes, for tuples of vectors, which stay in registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = _mask(builder, values[0], weight.width)
        results = []
        for old, vector in zip(*(cgutils.unpack_tuple(builder, values[n]) for n in (1, 3)), strict=True):
            results.append(builder.select(mask, _polynomial(builder, values[2], (vector, old)), old))
        return context.make_tuple(builder, sums, results)

    return sums(types.int64, sums, weight, vectors), generate


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """One bit per lane, set where ``left <= right``, and so never for NaN."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(a.type.count)), _LONG)

    return _lanewise(emit, left, right, returns=types.int64)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _lanewise(_larger, left, right)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, by halves."""

    def emit(builder: Any, value: Any) -> Any:
        while value.type.count > 1:
            half = value.type.count // 2
            value = builder.fadd(_pick(builder, value, range(half)), _pick(builder, value, range(half, 2 * half)))
        return builder.extract_element(value, _INT(0))

    return _lanewise(emit, vector, returns=types.float64)


def _polynomial(builder: Any, x: Any, coefficients: tuple[Any, ...]) -> Any:
    """Horner's rule, highest power first. A coefficient is a number or a vector."""
    value, *rest = (_all(x.type, c) if isinstance(c, float) else c for c in coefficients)
    for coefficient in rest:
        value = builder.fadd(builder.fmul(value, x, flags=("contract",)), coefficient, flags=("contract",))
    return value


def _all(kind: Any, number: float) -> Any:
    """A constant vector with this number in every lane."""
    return kind([number] * kind.count)


_ROUNDER = 1.5 * 2.0**52  # added to a number, it leaves the nearest integer in the low bits
_LOG2_HIGH = 0.6931471803691238
_LOG2_LOW = 1.9082149292705877e-10
# Chebyshev fit of exp on [-log(2)/2, log(2)/2], within 4e-16
_EXP = (
    2.7626371065696354e-07,
    2.764019739169484e-06,
    2.480150431378554e-05,
    0.00019841170230570286,
    0.001388888893251478,
    0.008333333385699212,
    0.041666666666573066,
    0.16666666666554314,
    0.5000000000000006,
    1.0000000000000067,
    1.0,
)
_ATANH = tuple(2 / power for power in range(19, 0, -2))  # the series of 2 atanh(x) / x in x^2


def polynomial(coefficients: Sequence[float]) -> Any:
    """A primitive for the polynomial with these coefficients, lowest power first."""

    @intrinsic
    def evaluate(typing: Any, vector: Any) -> Any:
        return _lanewise(lambda builder, x: _polynomial(builder, x, tuple(map(float, coefficients))[::-1]), vector)

    return evaluate


@intrinsic
def nearest_whole(typing: Any, vector: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        return builder.fsub(builder.fadd(x, _all(x.type, _ROUNDER)), _all(x.type, _ROUNDER))

    return _lanewise(emit, vector)


@intrinsic
def exp(typing: Any, vector: Any) -> Any:
    """exp(max(x, LOG_TINY)) for x below 700. NaN gives the floor too."""

    def emit(builder: Any, x: Any) -> Any:
        longs = ir.VectorType(_LONG, x.type.count)
        x = _larger(builder, x, _all(x.type, LOG_TINY))
        rounded = _polynomial(builder, x, (1 / math.log(2), _ROUNDER))
        power = builder.fsub(rounded, _all(x.type, _ROUNDER))
        rest = _polynomial(builder, power, (-_LOG2_LOW, _polynomial(builder, power, (-_LOG2_HIGH, x))))
        exponent = builder.shl(builder.bitcast(rounded, longs), _all(longs, 52))
        square = builder.fmul(rest, rest)  # odd and even powers apart: two chains of half the length
        halves = (_polynomial(builder, square, _EXP[1::2]), _polynomial(builder, square, _EXP[::2]))
        bits = builder.add(builder.bitcast(_polynomial(builder, rest, halves), longs), exponent)
        return builder.bitcast(bits, x.type)

    return _lanewise(emit, vector)


@intrinsic
def log(typing: Any, vector: Any) -> Any:
    """The logarithm of positive, normal numbers."""

    def emit(builder: Any, x: Any) -> Any:
        longs = ir.VectorType(_LONG, x.type.count)
        bits = builder.bitcast(x, longs)
        one = _all(x.type, 1.0)
        root_half = builder.bitcast(_all(x.type, math.sqrt(0.5)), longs)
        power = builder.ashr(builder.sub(bits, root_half), _all(longs, 52))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, _all(longs, 52))), x.type)
        ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
        series = builder.fmul(ratio, _polynomial(builder, builder.fmul(ratio, ratio), _ATANH))
        return _polynomial(builder, builder.sitofp(power, x.type), (math.log(2), series))

    return _lanewise(emit, vector)
