"""From what the probes read of the voice to a verdict, and to the units that would settle it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Decision, Planting
from biasaudit.measures.leakage.verdict import unfound
from biasaudit.measures.swap.results import CHANCE, FEWEST_UNITS, Swap

ERRORS_TO_SETTLE = 3.0
NOT_FOR_WANT_OF_UNITS = ("unaudited-fields", "few-compared")
OF_ALL_VOICES = ("voices", "speakers", "utterances", "left_out", "scores")
"""The fields of a record that describe all its voices, even where its figures are those of one."""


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
    tests: float = 1
    """The factor by which the p-value was corrected."""

    @property
    def line(self) -> float:
        return CHANCE + self.margin

    @property
    def detectable(self) -> bool:
        return self.p_value <= ALPHA

    @property
    def too_few(self) -> bool:
        """Whether not even a change in every unit could be significant."""
        return self.tests * 2.0 ** (1 - self.units) > ALPHA

    @property
    def may_pass(self) -> bool:
        """Whether only the planted signals could still stand against a pass."""
        return self.upper_bound < self.line and self.units >= FEWEST_UNITS and self.compared > 0.5

    @property
    def needs_planting(self) -> bool:
        return self.may_pass or (self.detectable and self.best.mean < self.line)


def decide(evidence: SwapEvidence, unaudited: Sequence[str] = ()) -> Decision:
    """The verdict of one test. The first rule that applies gives it.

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
    if evidence.too_few:
        return Decision("inconclusive", "too-few-units")
    if evidence.upper_bound >= evidence.line:
        return Decision("inconclusive", "upper-bound")
    return unfound(planting)


def join_voices(pooled: Swap, voices: Mapping[str, Swap]) -> Swap:
    """The verdict on a few voices together, from a test of each and one of all their utterances pooled.

    Any leak makes a leak, so the p-values must have been corrected for the number of tests. A pass takes a
    pass of every test, which needs no correction (an intersection-union test).
    """
    fields: dict[str, Any] = dict(pooled) | {"voices": dict(voices)}
    leaks = {name: each for name, each in voices.items() if each.verdict == "leak"}
    unsettled = [each for each in voices.values() if each.verdict == "inconclusive"]
    if pooled.verdict == "leak" or not (leaks or unsettled):
        return Swap(**fields)
    if leaks:
        worst = max(leaks, key=lambda name: leaks[name].balanced_accuracy or 0)
        whole: dict[str, Any] = {key: fields[key] for key in OF_ALL_VOICES}
        whole["leaking_voice"] = worst
        return Swap(**dict(leaks[worst]) | whole)
    if pooled.reason_code in NOT_FOR_WANT_OF_UNITS:
        return Swap(**fields)
    # A voice that was too little to test needs as many utterances as any pass does.
    more = sum(each.more_units or fewest_to_pass(pooled.margin) + 1 for each in unsettled)
    fields |= {"more_units": more, "more_to_pass": more, "more_to_leak": None}
    return Swap(**fields | Decision("inconclusive", "unsettled-voices")._asdict())


def fewest_to_pass(margin: float) -> int:
    """The units at which motion that is the same in both voices passes, by the mid-p binomial bound."""
    return max(math.ceil(math.log(2 * ALPHA) / math.log(1 - margin / CHANCE)), FEWEST_UNITS)


def units_to_settle(decision: Decision, evidence: SwapEvidence) -> dict[str, int]:
    """The record's fields on further units: rough, from the standard error and the distance to the line."""
    if decision.verdict != "inconclusive" or decision.reason_code in NOT_FOR_WANT_OF_UNITS:
        return {}
    units, best = evidence.units, evidence.best
    gap = abs(evidence.line - best.mean) if evidence.detectable else evidence.margin
    needed = units * (ERRORS_TO_SETTLE * best.error / max(gap, evidence.margin / 4)) ** 2
    if evidence.too_few:
        needed = 0
    least = fewest_to_pass(evidence.margin) + 1
    more = int(float(f"{math.ceil(max(needed, least if units < least else 1.5 * units) - units):.2g}"))
    return {"more_units": more, "more_to_leak" if best.mean >= evidence.line else "more_to_pass": more}
