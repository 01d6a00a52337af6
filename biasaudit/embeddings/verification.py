"""How well descriptors tell people apart, overall and within each group.

Pairs that share a person are not independent. Each share of pairs is linearized into one term for each
identity (the infinitesimal jackknife), and the sum of the squared terms is its variance.
"""

from dataclasses import dataclass, replace

import numpy as np

from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.embeddings.descriptors import Descriptors
from biasaudit.embeddings.pairs import GENUINE, IMPOSTOR, Pairs
from biasaudit.embeddings.results import (
    Curve,
    GroupContrast,
    GroupRates,
    Measured,
    OperatingPoint,
    Similarity,
    Verification,
)
from biasaudit.stats.intervals import t_quantile

FPRS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
FEWEST_FALSE_MATCHES = 10
FEWEST_IDENTITIES = 5
CURVE_POINTS_IN_DECADE = 12
TOO_FEW_IMPOSTORS = NotApplicable(
    not_applicable=f"too few pairs: this FPR would rest on fewer than {FEWEST_FALSE_MATCHES} false matches"
)
TOO_FEW_GENUINE = NotApplicable(
    not_applicable=f"too few pairs: fewer than {FEWEST_IDENTITIES} identities have two or more descriptors"
)
TOO_FEW_PEOPLE = NotApplicable(not_applicable=f"too few pairs: fewer than {FEWEST_IDENTITIES} identities")
NO_FALSE_MATCH = NotApplicable(not_applicable="too few pairs: a group has no false match at this threshold")


@dataclass(frozen=True, eq=False)
class Rate:
    value: float
    influence: np.ndarray
    """(identities,). How far each identity moves the value."""
    pairs: int
    identities: float
    """Kish's effective number: fewer than there are when a few identities hold most pairs."""

    @classmethod
    def of(cls, hits: np.ndarray, totals: np.ndarray, *, people: int) -> "Rate":
        """From counts by identity, taken at both ends of each pair. A pair holds 1 or 2 `people`."""
        value = hits.sum() / totals.sum()
        shares = totals / totals.sum()
        influence = people * (hits - value * totals) / totals.sum()
        return cls(float(value), influence, int(totals.sum()) // 2, float(1 / (shares @ shares)))

    def at_threshold_of(self, impostors: "Rate", slope: float) -> "Rate":
        """Allow for a threshold that was set on `impostors`. `slope` is this rate's change with theirs."""
        return replace(self, influence=self.influence - slope * impostors.influence)

    def estimate(self) -> Estimate:
        """Wilson's interval, for the number of independent pairs that would give the same variance."""
        share, variance = self.value, _variance(self.influence, self.identities)
        size = self.identities
        if 0 < share < 1:
            size = min(share * (1 - share) / max(variance, 1e-300), self.pairs)
        pull = _quantile(self.identities) ** 2 / size
        middle = (share + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return Estimate(value=share, interval=(max(middle - reach, 0), min(middle + reach, 1)))


def difference(first: Measured, second: Measured) -> Measured:
    """Newcombe's interval for the difference of two independent shares."""
    if isinstance(first, NotApplicable):
        return first
    if isinstance(second, NotApplicable):
        return second
    value = first.value - second.value
    assert first.interval and second.interval
    down = np.hypot(first.value - first.interval[0], second.interval[1] - second.value)
    up = np.hypot(first.interval[1] - first.value, second.value - second.interval[0])
    return Estimate(value=value, interval=(value - down, value + up))


def ratio(first: Rate | NotApplicable, second: Rate | NotApplicable) -> Measured:
    """The ratio of two rates, with an interval that is symmetric in its logarithm."""
    if isinstance(first, NotApplicable):
        return first
    if isinstance(second, NotApplicable):
        return second
    if not (first.value and second.value):
        return NO_FALSE_MATCH
    identities = min(first.identities, second.identities)
    variance = _variance(first.influence / first.value - second.influence / second.value, identities)
    value, factor = first.value / second.value, np.exp(_quantile(identities) * variance**0.5)
    return Estimate(value=value, interval=(value / factor, value * factor))


def _variance(influence: np.ndarray, identities: float) -> float:
    return float(influence @ influence * (1 + 1 / max(identities - 1, 1)))


def _quantile(identities: float) -> float:
    return t_quantile(max(identities - 1, 1))


@dataclass(frozen=True, eq=False)
class _Scope:
    """All pairs, or those within one group. The counts are cumulative: place `cut + 1` is bins 0 to `cut`."""

    genuine: np.ndarray
    impostor: np.ndarray
    members: np.ndarray
    """bool (identities,)."""
    across_groups: bool = False
    """Whether pairs of two groups count among its impostors."""

    def cut(self, fpr: float) -> int:
        """The last bin that can match while the FPR stays at or under `fpr`, or -1."""
        allowed = int(fpr * self.impostor[-1] * (1 + 1e-12))
        return int(np.searchsorted(self.impostor, allowed, side="right")) - 2

    def usable_cut(self, fpr: float) -> int:
        """A cut that too few pairs set is never read, and may be so loose that counting under it is slow."""
        return self.cut(fpr) if fpr * self.impostor[-1] >= 1 else -1

    def slope(self, counts: np.ndarray, fpr: float) -> float:
        """How fast a share of pairs rises with this scope's FPR, from half to twice `fpr`."""
        rise = counts[self.cut(2 * fpr) + 1] - counts[self.cut(fpr / 2) + 1]
        return float(rise / counts[-1] / (fpr * np.log(4)))

    def curve(self, group: str | None) -> Curve:
        genuine, impostor = int(self.genuine[-1]), int(self.impostor[-1])
        places = np.array([], int)
        if genuine and impostor:
            powers = np.arange(int(np.log10(impostor) * CURVE_POINTS_IN_DECADE) + 1) / CURVE_POINTS_IN_DECADE
            places = np.unique([self.cut(10.0**-power) + 1 for power in powers])
            places = places[self.impostor[places] > 0]
        return Curve(
            group=group,
            genuine_pairs=genuine,
            impostor_pairs=impostor,
            fpr=tuple(self.impostor[places] / impostor),
            tpr=tuple(self.genuine[places] / genuine),
        )


@dataclass(frozen=True, eq=False)
class _Tally:
    """Each identity's matches at one cut, and its pairs: both (kinds, identities)."""

    hits: np.ndarray
    totals: np.ndarray
    fpr: float
    setter: _Scope
    """The scope whose impostors set the cut."""

    def true_rate(self, scope: _Scope) -> Rate | NotApplicable:
        totals = self.totals[GENUINE] * scope.members
        if np.count_nonzero(totals) < FEWEST_IDENTITIES:
            return TOO_FEW_GENUINE
        if not self.resolved:
            return TOO_FEW_IMPOSTORS
        rate = Rate.of(self.hits[GENUINE] * scope.members, totals, people=1)
        return rate.at_threshold_of(self._impostors(self.setter), self.setter.slope(scope.genuine, self.fpr))

    def false_rate(self, scope: _Scope) -> Rate | NotApplicable:
        if scope.members.sum() < FEWEST_IDENTITIES:
            return TOO_FEW_PEOPLE
        rate = self._impostors(scope)
        if not self.resolved or max(self.fpr, rate.value) * rate.pairs < FEWEST_FALSE_MATCHES:
            return TOO_FEW_IMPOSTORS
        return rate.at_threshold_of(self._impostors(self.setter), self.setter.slope(scope.impostor, self.fpr))

    @property
    def resolved(self) -> bool:
        return bool(self.fpr * self.setter.impostor[-1] >= FEWEST_FALSE_MATCHES)

    def _impostors(self, scope: _Scope) -> Rate:
        kinds = slice(IMPOSTOR, None if scope.across_groups else IMPOSTOR + 1)
        hits, totals = (part[kinds].sum(0) * scope.members for part in (self.hits, self.totals))
        return Rate.of(hits, totals, people=2)


def verify(data: Descriptors, similarity: Similarity = "cosine") -> Verification:
    """Score every pair of labelled descriptors: once for the thresholds, and once for the intervals."""
    pairs = Pairs(data, similarity)
    counts = np.pad(pairs.histograms().cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    everyone = np.ones(len(pairs.sizes), bool)
    whole = _Scope(counts[GENUINE].sum(0), counts[IMPOSTOR:].sum((0, 1)), everyone, across_groups=True)
    scopes = {
        name: _Scope(counts[GENUINE, group], counts[IMPOSTOR, group], pairs.group_of == group)
        for group, name in enumerate(data.groups)
    }
    cuts = [[each.usable_cut(fpr) for fpr in FPRS for each in (whole, scope)] for scope in scopes.values()]
    hits, totals = pairs.matches(np.array(cuts)), pairs.totals()
    points = []
    for number, fpr in enumerate(FPRS):
        shared = _Tally(hits[..., 2 * number], totals, fpr, whole)
        false_rates = {name: shared.false_rate(scope) for name, scope in scopes.items()}
        groups = {
            name: GroupRates(
                group=name,
                tpr=_measured(_Tally(hits[..., 2 * number + 1], totals, fpr, scope).true_rate(scope)),
                shared_tpr=_measured(shared.true_rate(scope)),
                shared_fpr=_measured(false_rates[name]),
            )
            for name, scope in scopes.items()
        }
        reference = _reference(scopes)
        contrasts = [
            GroupContrast(
                group=name,
                reference=reference,
                tpr_gap=difference(groups[name].tpr, groups[reference].tpr),
                fpr_ratio=ratio(false_rates[name], false_rates[reference]),
            )
            for name in scopes
            if name != reference
        ]
        points.append(
            OperatingPoint(
                fpr=fpr,
                threshold=pairs.threshold(whole.cut(fpr)) if shared.resolved else None,
                tpr=_measured(shared.true_rate(whole)),
                groups=tuple(groups.values()),
                contrasts=tuple(contrasts),
            )
        )
    curves = [whole.curve(None), *(scope.curve(name) for name, scope in scopes.items())]
    return Verification(similarity=similarity, curves=tuple(curves), points=tuple(points))


def _reference(scopes: dict[str, _Scope]) -> str:
    """The second of two groups, so that female is set against male in every file; else the largest."""
    return list(scopes)[1] if len(scopes) == 2 else max(scopes, key=lambda name: scopes[name].members.sum())


def _measured(rate: Rate | NotApplicable) -> Measured:
    return rate.estimate() if isinstance(rate, Rate) else rate
