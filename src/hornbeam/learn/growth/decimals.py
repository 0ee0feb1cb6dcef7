"""Choosing the number that stands for a cut."""

import math

import numpy as np

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array

_POWERS = np.array([float(10**power) for power in range(23)])  # those that a double holds exactly


@kernel
def shortest_between(lows: Array, highs: Array, slack: float, cuts: Array) -> bool:
    """The shortest decimal within `slack` times the gap from each midpoint, at least the low and below the high.

    True if some cut is so large or so fine that its last bits may be off.
    """
    rough = False
    for i in range(len(cuts)):
        low, high = lows[i], highs[i]
        middle, reach = low / 2 + high / 2, 2 * slack * (high / 2 - low / 2)
        cuts[i] = middle if low <= middle < high else low
        if math.isinf(low) or math.isinf(high):
            cuts[i] = low if low > -math.inf else min(math.nextafter(high, low), 0.0 if high == math.inf else high)
        elif abs(middle) <= reach:
            cuts[i] = 0.0
        else:
            leading = int(math.floor(math.log10(abs(middle))))
            for place in range(leading, leading - 16, -1):
                unit = _POWERS[abs(place)] if abs(place) < len(_POWERS) else np.float64(10.0) ** float(abs(place))
                near = np.floor(middle / unit + 0.5) * unit if place > 0 else np.floor(middle * unit + 0.5) / unit
                if abs(near - middle) <= reach + 4e-16 * abs(middle) and low <= near < high:
                    cuts[i] = near
                    rough |= abs(place) >= len(_POWERS)
                    break
    return rough
