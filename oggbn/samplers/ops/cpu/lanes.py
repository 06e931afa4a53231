"""A Numba type for numbers side by side, so that kernels are vector code by construction.

LLVM maps the type onto whatever registers the processor has. Operators work lane by lane and
broadcast scalars. Multiplications and additions may fuse; nothing is reordered.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

NARROW = 16  # one cache line
WIDE = 64  # several registers at once, which hides the latency of long formulas

compiled = partial(njit, forceinline=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
inlined = partial(compiled, forceinline=True)
kernel = partial(njit, nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True)

INT32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Lanes({dtype}, {width})")

    def of(self, dtype: types.Type) -> "Lanes":
        return Lanes(dtype, self.width)


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def call_llvm(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _indices(values: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(INT32, len(values)), list(values))


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _broadcast(context: Any, builder: Any, kinds: Any, values: Any) -> list:
    lanes = _first_lanes(*kinds)
    empty = context.get_value_type(lanes)(None)

    def spread(kind: Any, value: Any) -> Any:
        first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), INT32(0))
        return builder.shuffle_vector(first, empty, _indices([0] * lanes.width))

    return [value if kind == lanes else spread(kind, value) for kind, value in zip(kinds, values, strict=True)]


def _define(function: Callable, on_floats: Any, on_words: Any, compares: bool = False) -> None:
    @type_callable(function)
    def infer(_: Any) -> Callable:
        return lambda a, b: (lanes := _first_lanes(a, b)) and (lanes.of(types.boolean) if compares else lanes)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, types.Number, Lanes)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        instruction = on_floats if _first_lanes(*signature.args).dtype == types.float32 else on_words
        return instruction(builder, *_broadcast(context, builder, signature.args, values))


def _fusing(method: str) -> Callable:
    return lambda builder, a, b: getattr(builder, method)(a, b, flags=["contract"])


def _comparing(method: str, relation: str) -> Callable:
    return lambda builder, a, b: getattr(builder, method)(relation, a, b)


_define(operator.add, _fusing("fadd"), ir.IRBuilder.add)
_define(operator.sub, _fusing("fsub"), ir.IRBuilder.sub)
_define(operator.mul, _fusing("fmul"), ir.IRBuilder.mul)
_define(operator.truediv, ir.IRBuilder.fdiv, None)
_define(operator.and_, None, ir.IRBuilder.and_)
_define(operator.or_, None, ir.IRBuilder.or_)
_define(operator.xor, None, ir.IRBuilder.xor)
_define(operator.lshift, None, ir.IRBuilder.shl)
_define(operator.rshift, None, ir.IRBuilder.lshr)
for _relation, _function in (("<", operator.lt), ("<=", operator.le), (">", operator.gt)):
    _define(_function, _comparing("fcmp_ordered", _relation), _comparing("icmp_signed", _relation), compares=True)


@intrinsic(prefer_literal=True)
def lane_numbers(_: Any, width: Any) -> Any:
    return Lanes(types.uint32, width.literal_value)(width), lambda *_: _indices(range(width.literal_value))


@intrinsic
def floats(_: Any, words: Any) -> Any:
    """Unsigned words, converted by value."""
    result = words.of(types.float32)
    return result(words), lambda context, builder, _, values: builder.uitofp(*values, context.get_value_type(result))


@intrinsic
def reinterpret(_: Any, lanes: Any) -> Any:
    """Floats as words or words as floats, bit for bit."""
    result = lanes.of(types.uint32 if lanes.dtype == types.float32 else types.float32)
    return result(lanes), lambda context, builder, _, values: builder.bitcast(*values, context.get_value_type(result))


@intrinsic
def where(_: Any, flags: Any, a: Any, b: Any) -> Any:
    return _first_lanes(a, b)(flags, a, b), lambda context, builder, _, values: builder.select(
        values[0], *_broadcast(context, builder, (a, b), values[1:])
    )


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    name = f"llvm.sqrt.v{lanes.width}f32"
    return lanes(lanes), lambda _, builder, __, values: call_llvm(builder, name, values[0].type, *values)


@intrinsic
def running_sum(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, step = values[0], 1
        while step < lanes.width:
            shift = _indices([lane - step if lane >= step else lanes.width for lane in range(lanes.width)])
            total = builder.fadd(total, builder.shuffle_vector(total, total.type(None), shift))
            step *= 2
        return total

    return lanes(lanes), build


@intrinsic
def bitmask(_: Any, flags: Any) -> Any:
    """Flags as the bits of an integer, lane 0 lowest."""
    return types.int64(flags), lambda _, builder, __, values: builder.zext(
        builder.bitcast(*values, ir.IntType(flags.width)), ir.IntType(64)
    )


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(*values)


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(*values, cgutils.false_bit)


@intrinsic
def keep_out_of_line(_: Any) -> Any:
    """Stops LLVM from copying the calling function, and its stack memory, into each of its callers."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("noinline")
