"""How often people would overrule the cases that a threshold lets through.

Nearly every case below a threshold was reviewed, and at most a sample of those above it. Pooling
them would overstate the error, so each band between the thresholds that have been in force is
estimated apart, and then weighted by its number of cases.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Observation(NamedTuple):
    confidence: float
    threshold: float
    """The one in force at the time."""
    overruled: bool | None
    """None if nobody looked."""


class Interval(NamedTuple):
    """A rate, and its 95% interval."""

    rate: float
    low: float
    high: float


@dataclass
class Band:
    least: float
    below: float | None
    cases: int = 0
    seen: int = 0
    overruled: int = 0

    @property
    def interval(self) -> Interval | None:
        """Wilson's, which stays sound with few cases and with none overruled."""
        if not self.seen:
            return None
        rate, spread = self.overruled / self.seen, _Z**2 / self.seen
        middle = (rate + spread / 2) / (1 + spread)
        reach = sqrt(spread * (rate * (1 - rate) + spread / 4)) / (1 + spread)
        return Interval(rate, max(0, middle - reach), min(1, middle + reach))


@dataclass
class Estimate:
    threshold: float
    bands: list[Band]

    @property
    def automatic(self) -> int:
        return sum(band.cases for band in self.bands)

    @property
    def seen(self) -> int:
        return sum(band.seen for band in self.bands)

    @property
    def overruled(self) -> int:
        return sum(band.overruled for band in self.bands)

    @property
    def unknown(self) -> int:
        """The cases of bands in which nobody looked at any."""
        return sum(band.cases for band in self.bands if not band.seen)

    @property
    def interval(self) -> Interval | None:
        """None unless there is evidence for every band. Their margins add in squares."""
        if self.unknown or not self.bands:
            return None
        parts = [(one.cases / self.automatic, i) for one in self.bands if (i := one.interval)]
        rate = sum(weight * one.rate for weight, one in parts)
        down = hypot(*(weight * (one.rate - one.low) for weight, one in parts))
        up = hypot(*(weight * (one.high - one.rate) for weight, one in parts))
        return Interval(rate, max(0, rate - down), min(1, rate + up))


def estimate(threshold: float, automatic: Iterable[Observation], edges: list[float]) -> Estimate:
    """`automatic` are the cases that pass `threshold`. `edges` are past thresholds, sorted."""
    verdicts: defaultdict[int, list[bool | None]] = defaultdict(list)
    for one in automatic:
        verdicts[bisect_right(edges, one.confidence)].append(one.overruled)
    bands = [
        Band(
            least=max(threshold, edges[index - 1] if index else 0),
            below=edges[index] if index < len(edges) else None,
            cases=len(said),
            seen=len(said) - said.count(None),
            overruled=said.count(True),
        )
        for index, said in sorted(verdicts.items())
    ]
    return Estimate(threshold, bands)
