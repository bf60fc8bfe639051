"""How the benchmarks print what they measured."""

import statistics
from collections.abc import Sequence


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"
