"""Quads: four flags, int64 or float64 in one register, for four cards or the four suits at once.

Operators, `min` and `max` take them as NumPy takes arrays, and round exactly as they do for one number. But `>>` fills
with zeros, and a whole number must be below 2**51 to become a float. `either` stands in for `if`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from hearts_env.kernels.intrinsics.vectors import FLOAT, INT, WORD, address, call, load, splat, store

Quad: TypeAlias = Any


class QuadType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"quad_of_{element}")

    def unify(self, typing: Any, other: Any) -> Any:
        return common_quad(self, other)


_KINDS = FLAGS, WHOLES, FLOATS = QuadType(types.boolean), QuadType(types.int64), QuadType(types.float64)
SINGLES = QuadType(types.float32)  # What `ratio` gives.
_WHOLES, _FLOATS = ir.VectorType(WORD, 4), ir.VectorType(ir.DoubleType(), 4)
_HALVES, _SINGLES = ir.VectorType(INT, 8), ir.VectorType(FLOAT, 8)
_EVENS = 0, 2, 8, 10, 4, 6, 12, 14  # Those places of two registers, as one instruction takes them.


@register_model(QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: QuadType) -> None:
        lanes = 8 if kind == SINGLES else 4
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), lanes))


def common_quad(*kinds: Any, least: QuadType = FLAGS) -> QuadType | None:
    """The quad that holds any of these types; None unless one is a quad and the others are quads or numbers."""
    if any(kind in _KINDS for kind in kinds) and None not in (quads := [*map(_quad_for, kinds), least]):
        return max(quads, key=_KINDS.index)
    return None


def _quad_for(kind: Any) -> Any:
    by_class = {types.Boolean: FLAGS, types.Integer: WHOLES, types.Float: FLOATS, QuadType: kind}
    return next((quad for kinds, quad in by_class.items() if isinstance(kind, kinds)), None)


@lower_cast(types.Boolean, QuadType)
@lower_cast(types.Number, QuadType)
@lower_cast(QuadType, QuadType)
def _widen(context: Any, builder: Any, old: Any, new: QuadType, value: Any) -> Any:
    if old not in _KINDS:
        return splat(builder, context.cast(builder, value, old, new.element), 4)
    if old == FLAGS:
        numbers = context.get_value_type(new)
        return builder.select(value, numbers([1] * 4), numbers([0] * 4))
    bias = _FLOATS([1.5 * 2**52] * 4)  # Its lowest bit is worth one. AVX2 has no instruction that converts an int64.
    return builder.fsub(builder.bitcast(builder.add(value, builder.bitcast(bias, _WHOLES)), _FLOATS), bias)


def _define(function: Any, least: QuadType, build: Callable[..., Any], result: QuadType | None = None) -> None:
    """`build(builder, floats, *values)` gets its arguments as quads of one type, which is `least` or wider."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            kind = common_quad(*args, least=least)
            return kind and (result or kind)(*[kind] * len(args))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(builder, signature.args[0] == FLOATS, *args)

    infer_global(function)(Typing)
    lower_builtin(function, QuadType)(lower_builtin(function, QuadType, QuadType)(lower))


def _instruction(for_wholes: str, for_floats: str = "") -> Callable[..., Any]:
    return lambda builder, floats, *values: getattr(builder, for_floats if floats else for_wholes)(*values)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, floats, *values: (builder.fcmp_ordered if floats else builder.icmp_signed)(sign, *values)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, floats, one, two: builder.select(_comparison(sign)(builder, floats, two, one), two, one)


for _name, _least, *_instructions in (
    ("add", WHOLES, "add", "fadd"),
    ("sub", WHOLES, "sub", "fsub"),
    ("mul", WHOLES, "mul", "fmul"),
    ("truediv", FLOATS, "", "fdiv"),
    ("lshift", WHOLES, "shl"),
    ("rshift", WHOLES, "lshr"),
    ("and", FLAGS, "and_"),
    ("or", FLAGS, "or_"),
):
    for _operator in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _operator), _least, _instruction(*_instructions))
for _operator, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _operator), WHOLES, _comparison(_sign), FLAGS)
_define(operator.neg, WHOLES, lambda builder, floats, x: builder.fneg(x) if floats else builder.sub(_WHOLES(None), x))
_define(operator.invert, FLAGS, _instruction("not_"))
_define(min, WHOLES, _extreme("<"))
_define(max, WHOLES, _extreme(">"))


def count_in_each(builder: Any, cards: Any) -> Any:
    return call(builder, "llvm.ctpop.v4i64", _WHOLES, cards)


def highest_in_each(builder: Any, cards: Any) -> Any:
    """The exponent of `cards + 0.5`, for 52 bits. AVX2 cannot count leading zeros."""
    number = builder.bitcast(builder.or_(cards, builder.bitcast(_FLOATS([2.0**52] * 4), _WHOLES)), _FLOATS)
    bits = builder.bitcast(builder.fsub(number, _FLOATS([2.0**52 - 0.5] * 4)), _WHOLES)
    return builder.sub(builder.lshr(bits, _WHOLES([52] * 4)), _WHOLES([1023] * 4))


def _joined(builder: Any, values: Any) -> Any:
    whole = ir.VectorType(values[0].type, 4)(ir.Undefined)
    for place, value in enumerate(values):
        whole = builder.insert_element(whole, value, INT(place))
    return whole


def _parts(builder: Any, whole: Any) -> list[Any]:
    return [builder.extract_element(whole, INT(place)) for place in range(4)]


@intrinsic
def quad(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    return WHOLES(*[types.int64] * 4), lambda context, builder, signature, args: _joined(builder, args)


@intrinsic
def either(typing: Any, flags: Any, this: Any, that: Any) -> Any:
    """`np.where`."""
    kind = common_quad(FLAGS, this, that)
    return kind and (kind(FLAGS, kind, kind), lambda context, builder, signature, args: builder.select(*args))


@intrinsic
def any_of(typing: Any, flags: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.vector.reduce.or.v4i1", cgutils.bool_t, *args)

    return types.boolean(FLAGS), build


@intrinsic
def sum_of(typing: Any, numbers: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.vector.reduce.add.v4i64", WORD, *args)

    return types.int64(WHOLES), build


@intrinsic
def greatest(typing: Any, numbers: Any) -> Any:
    """None may be NaN."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, flags = ("fmax.v4f64", ("nnan",)) if numbers == FLOATS else ("smax.v4i64", ())
        return call(builder, f"llvm.vector.reduce.{name}", args[0].type.element, *args, fastmath=flags)

    return numbers.element(numbers), build


@intrinsic
def gather(typing: Any, array: Any, places: Any) -> Any:
    """`array.flat[places]`."""
    kind = _quad_for(array.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = [builder.load(address(context, builder, array, args[0], place)) for place in _parts(builder, args[1])]
        return _joined(builder, [context.cast(builder, value, array.dtype, kind.element) for value in found])

    return kind(array, WHOLES), build


@intrinsic
def take(typing: Any, numbers: Any, places: Any) -> Any:
    """`numbers[places]`, of a quad."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _joined(builder, [builder.extract_element(args[0], place) for place in _parts(builder, args[1])])

    return numbers(numbers, WHOLES), build


@intrinsic
def get_quad(typing: Any, array: Any, row: Any) -> Any:
    """`array.reshape(-1, 4)[row]`, of int64 or float64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return load(builder, address(context, builder, array, args[0], builder.mul(args[1], WORD(4))), 0, 4)

    return _quad_for(array.dtype)(array, types.int64), build


@intrinsic
def put_quad(typing: Any, array: Any, row: Any, numbers: Any) -> Any:
    """`array.reshape(-1, 4)[row] = numbers`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        store(builder, args[2], address(context, builder, array, args[0], builder.mul(args[1], WORD(4))), 0)
        return context.get_dummy_value()

    return types.void(array, types.int64, _quad_for(array.dtype)), build


def _singles(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """As float32, in every other place. Only float64 must cross the middle of a register, which is slow."""
    if kind not in (*_KINDS, SINGLES):
        return splat(builder, context.cast(builder, value, kind, types.float32), 8)
    if kind == FLOATS:
        narrow = builder.fptrunc(value, ir.VectorType(FLOAT, 4))
        return builder.shuffle_vector(narrow, narrow, _HALVES([0, 0, 1, 1, 2, 2, 3, 3]))
    if kind == WHOLES:
        return builder.sitofp(builder.bitcast(value, _HALVES), _SINGLES)
    if kind == FLAGS:
        ones = builder.bitcast(_SINGLES([1] * 8), _WHOLES)
        return builder.bitcast(builder.and_(builder.sext(value, _WHOLES), ones), _SINGLES)
    return value


@intrinsic
def ratio(typing: Any, whole: Any, divisor: Any) -> Any:
    """`whole / divisor` as float32, for `append_to_each` alone. Below 2**24 it rounds as by way of float64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        singles = (_singles(context, builder, *pair) for pair in zip(args, signature.args, strict=True))
        return builder.fdiv(*singles)

    return SINGLES(WHOLES, divisor), build


@intrinsic
def append_to_each(typing: Any, out: Any, starts: Any, at: Any, values: Any) -> Any:
    """`append` for four rows of float32 that begin at `starts`. Whole numbers must fit 32 bits."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def shuffled(one: Any, two: Any, order: Any) -> Any:
            return builder.shuffle_vector(one, two, ir.VectorType(INT, len(order))(list(order)))

        places = [builder.add(start, args[2]) for start in _parts(builder, args[1])]
        rows = [address(context, builder, out, args[0], place) for place in places]
        pairs = zip(cgutils.unpack_tuple(builder, args[3]), values, strict=True)
        columns = [_singles(context, builder, *pair) for pair in pairs]
        for start in range(0, len(columns), 4):
            some = columns[start : start + 4]
            a, b, c, d, *_ = some + [_SINGLES(ir.Undefined)] * 3
            ab, cd = shuffled(a, b, _EVENS), shuffled(c, d, _EVENS)
            for odd in (0, 1):  # Each half of a register is transposed by itself.
                both = shuffled(ab, cd, [place + odd for place in _EVENS])
                for half in (0, 1):
                    row = shuffled(both, both, range(4 * half, 4 * half + len(some)))
                    store(builder, row, rows[2 * half + odd], start)
        return builder.add(args[2], WORD(len(values)))

    return types.int64(out, WHOLES, types.int64, values), build
