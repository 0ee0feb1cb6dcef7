"""e to the x in plain arithmetic, so that a loop of it runs several rows at once, and alike on every machine."""

import math

import numpy as np

from hornbeam.kernels.jit import inline

_SHIFTER = 1.5 * 2.0**52  # adding it rounds to a whole number, which is then the float's last bits
_LOG2_E, _LN2_HIGH, _LN2_LOW = 1 / math.log(2), 0.693147180369123816490, 1.90821492927058770002e-10


@inline
def exp(x: float) -> float:
    """To 12 digits. It stops rising, or falling, past ±700."""
    x = 700.0 if x > 700.0 else -700.0 if x < -700.0 else x
    shifted = x * _LOG2_E + _SHIFTER
    twos = shifted - _SHIFTER
    r = x - twos * _LN2_HIGH - twos * _LN2_LOW
    square = r * r
    odd = 1 + square * (1 / 6 + square * (1 / 120 + square * (1 / 5040 + square * (1 / 362880))))
    even = 1 + square * (1 / 2 + square * (1 / 24 + square * (1 / 720 + square * (1 / 40320 + square * (1 / 3628800)))))
    power = np.int64((np.float64(shifted).view(np.int64) + 1023 & 2047) << 52).view(np.float64)
    return (even + r * odd) * power
