"""What a case must reach."""

from dataclasses import dataclass
from statistics import median
from typing import Protocol

SKEP = "Skep"

# Each name's figures, one for each round.
Series = dict[str, list[float]]


@dataclass(frozen=True)
class Verdict:
    met: bool
    reached: str
    wanted: str


class Target(Protocol):
    def judge(self, series: Series, unit: str) -> Verdict: ...


@dataclass(frozen=True)
class TimeAtMost:
    """Skep's median time is at most `factor` times the peer's."""

    factor: float
    peer: str

    def judge(self, series: Series, unit: str) -> Verdict:
        ratio = median(series[SKEP]) / median(series[self.peer])
        reached = f"{ratio:.2f} times {self.peer}'s time"
        return Verdict(ratio <= self.factor, reached, f"at most {self.factor:g}")


@dataclass(frozen=True)
class NearBest:
    """Skep's median time is at most `factor` times the least of the other medians."""

    factor: float

    def judge(self, series: Series, unit: str) -> Verdict:
        best = min((name for name in series if name != SKEP), key=lambda name: median(series[name]))
        return TimeAtMost(self.factor, best).judge(series, unit)


@dataclass(frozen=True)
class GrowthAtMost:
    """Of two figures, the second's median is at most `factor` times the first's."""

    factor: float

    def judge(self, series: Series, unit: str) -> Verdict:
        small, large = (median(figures) for figures in series.values())
        reached = f"{large / small:.2f} times as much"
        return Verdict(large / small <= self.factor, reached, f"at most {self.factor:g}")


@dataclass(frozen=True)
class SpeedAtLeast:
    """The peer's median time is at least `factor` times Skep's."""

    factor: float
    peer: str

    def judge(self, series: Series, unit: str) -> Verdict:
        ratio = median(series[self.peer]) / median(series[SKEP])
        reached = f"{ratio:.2f} times as fast as {self.peer}"
        return Verdict(ratio >= self.factor, reached, f"at least {self.factor:g}")


@dataclass(frozen=True)
class ShareAtLeast:
    """Skep reaches `share` of an ideal speed. A prediction is shown beside it."""

    share: float
    ideal: str
    prediction: str

    def judge(self, series: Series, unit: str) -> Verdict:
        real, predicted = (
            median(series[self.ideal]) / median(series[name]) for name in (SKEP, self.prediction)
        )
        reached = f"{real:.0%} of the {self.ideal} ({self.prediction}: {predicted:.0%})"
        return Verdict(real >= self.share, reached, f"at least {self.share:.0%}")


@dataclass(frozen=True)
class AlwaysUnder:
    """Every figure of every round is under `limit`."""

    limit: float

    def judge(self, series: Series, unit: str) -> Verdict:
        worst = max(max(figures) for figures in series.values())
        reached = f"{worst:.2f} {unit} at worst"
        return Verdict(worst < self.limit, reached, f"under {self.limit:g} {unit}")
