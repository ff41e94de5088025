"""Rounding, exp and GELU on vectors."""

from edge_spec.kernels.ops.declaring import Vector, routine
from edge_spec.kernels.ops.simd import absolute, add_to_exponent, fma, join_low_bits, maximum

# Adding 1.5 * 2**23 pushes a float's fraction out, and leaves the integer in its lowest bits.
_ROUNDER = 12582912.0
_LOG2_E = 1.4426950408889634


@routine
def rounded(x: Vector) -> Vector:
    return (x + _ROUNDER) - _ROUNDER


@routine
def paired(low: Vector, high: Vector, factor: Vector) -> Vector:
    """Each lane holds two int16: its values times `factor`, rounded."""
    return join_low_bits(fma(low, factor, _ROUNDER), fma(high, factor, _ROUNDER))


@routine
def exp(x: Vector) -> Vector:
    """For x <= 0, within 4e-6 relative. It stops at exp(-60), since subnormal floats are slow."""
    x = maximum(x, -60.0)
    whole = fma(x, _LOG2_E, _ROUNDER)
    part = fma(x, _LOG2_E, _ROUNDER - whole)  # within ±0.5
    power = fma(part, 0.009570102, 0.05591786)  # a minimax fit to 2**part
    power = fma(power, part, 0.24024745)
    power = fma(power, part, 0.6931218)
    return add_to_exponent(fma(power, part, 0.99999926), whole)


@routine
def gelu(x: Vector) -> Vector:
    """x times the normal distribution's Φ(x), within 2e-6."""
    size = absolute(x)
    # A fit to the log of the tail 1 - Φ(|x|), which is nearly a parabola. No division needed.
    log_tail = fma(size, -0.00032807291, 0.0049106401)
    log_tail = fma(log_tail, size, -0.035924002)
    log_tail = fma(log_tail, size, -0.31884246)
    log_tail = fma(log_tail, size, -0.79766535)
    return maximum(x, 0.0) - size * exp(fma(log_tail, size, -0.69317326))
