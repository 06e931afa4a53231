"""`log`, `exp`, sine and cosine over lanes, each from its series and accurate to float32 rounding."""

import math
from typing import Any

import numpy as np

from oggbn.samplers.ops.cpu.lanes import floats, inlined, reinterpret, where

# Highest power first.
_ATANH = tuple(2 / power for power in (9, 7, 5, 3, 1))
_EXP = tuple(1 / math.factorial(power) for power in range(7, -1, -1))
_SINE = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(5, -1, -1))
_COSINE = tuple((-1) ** term / math.factorial(2 * term) for term in range(6, -1, -1))

_LOG_2 = math.log(2)
_LOG_2_HEAD = round(_LOG_2 * 1024) / 1024  # few bits, so that its multiples are exact
_SQRT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.uint32))
_MANTISSA_BITS, _BIAS = 23, 127
_ROUNDER = 1.5 * 2**_MANTISSA_BITS + _BIAS  # adding it leaves a rounded, biased exponent in the low bits


@inlined
def polynomial(x: Any, coefficients: tuple[float, ...]) -> Any:
    total = coefficients[0] * x + coefficients[1]
    for index in range(2, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@inlined
def log(x: Any) -> Any:
    """For positive normal numbers."""
    shifted = reinterpret(x) + ((_BIAS << _MANTISSA_BITS) - _SQRT_HALF_BITS)
    mantissa = reinterpret((shifted & (2**_MANTISSA_BITS - 1)) + _SQRT_HALF_BITS)
    ratio = (mantissa - 1) / (mantissa + 1)
    return (floats(shifted >> _MANTISSA_BITS) - _BIAS) * _LOG_2 + ratio * polynomial(ratio * ratio, _ATANH)


@inlined
def exp(x: Any) -> Any:
    """For x up to 0. It stops at exp(-80), clear of the slow denormal numbers."""
    x = where(x < -80, -80, x)
    rounded = x * (1 / _LOG_2) + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * _LOG_2_HEAD - twos * (_LOG_2 - _LOG_2_HEAD)
    return polynomial(rest, _EXP) * reinterpret(reinterpret(rounded) << _MANTISSA_BITS)


@inlined
def sine_and_cosine(angle: Any) -> tuple[Any, Any]:
    """For angles within a quarter turn of 0."""
    square = angle * angle
    return angle * polynomial(square, _SINE), polynomial(square, _COSINE)
