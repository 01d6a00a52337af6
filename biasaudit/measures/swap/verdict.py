"""From what the probes read of the voice to a verdict, and to the units that would settle it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Decision, Planting
from biasaudit.measures.leakage.verdict import unfound
from biasaudit.measures.swap.results import CHANCE, FEWEST_UNITS

ERRORS_TO_SETTLE = 3.0
NOT_FOR_WANT_OF_UNITS = ("unaudited-fields", "few-compared")


@dataclass(frozen=True)
class SwapEvidence:
    """What the verdict rests on."""

    best: BalancedMean
    upper_bound: float
    p_value: float
    margin: float
    units: int
    compared: float
    """The share of the utterances that could be compared in both voices."""
    planting: Planting | None = None

    @property
    def line(self) -> float:
        return CHANCE + self.margin

    @property
    def detectable(self) -> bool:
        return self.p_value <= ALPHA

    @property
    def may_pass(self) -> bool:
        """Whether only the planted signals could still stand against a pass."""
        return self.upper_bound < self.line and self.units >= FEWEST_UNITS and self.compared > 0.5

    @property
    def needs_planting(self) -> bool:
        return self.may_pass or (self.detectable and self.best.mean < self.line)


def decide(evidence: SwapEvidence, unaudited: Sequence[str] = ()) -> Decision:
    """The one place where the swap's verdict is decided. The first rule that applies gives it.

    With the same random numbers in both voices, any change is significant. So a leak must also be large.
    """
    planting = evidence.planting
    if evidence.may_pass and planting and planting.sensitive:
        if unaudited:
            return Decision("inconclusive", "unaudited-fields")
        return Decision("pass", "under-margin" if planting.trials else "constant")
    if evidence.detectable and evidence.best.mean >= evidence.line:
        return Decision("leak", "over-margin")
    # A probe fitted on a dozen speakers reads less than there is, so the planted signals judge too.
    outweighs = planting and planting.stronger < 0.5 and evidence.upper_bound >= evidence.line
    if evidence.detectable and outweighs and evidence.best.mean > CHANCE:
        return Decision("leak", "outweighs-planted")
    if evidence.compared <= 0.5:
        return Decision("inconclusive", "few-compared")
    if evidence.units < FEWEST_UNITS:
        return Decision("inconclusive", "too-few-units")
    if evidence.upper_bound >= evidence.line:
        return Decision("inconclusive", "upper-bound")
    return unfound(planting)


def fewest_to_pass(margin: float) -> int:
    """The units at which motion that is the same in both voices passes."""
    return max(math.ceil(math.log(2 * ALPHA) / math.log(1 - margin / CHANCE)), FEWEST_UNITS)


def units_to_settle(decision: Decision, evidence: SwapEvidence) -> dict[str, int]:
    """The record's fields on further units: rough, from the standard error and the distance to the line."""
    if decision.verdict != "inconclusive" or decision.reason_code in NOT_FOR_WANT_OF_UNITS:
        return {}
    units, best = evidence.units, evidence.best
    gap = abs(evidence.line - best.mean) if evidence.detectable else evidence.margin
    needed = units * (ERRORS_TO_SETTLE * best.error / max(gap, evidence.margin / 4)) ** 2
    if units < FEWEST_UNITS:
        needed = 0
    least = fewest_to_pass(evidence.margin) + 1
    more = int(float(f"{math.ceil(max(needed, least if units < least else 1.5 * units) - units):.2g}"))
    return {"more_units": more, "more_to_leak" if best.mean >= evidence.line else "more_to_pass": more}
