"""From the evidence on labelled speakers to a verdict, and to the speakers that would settle it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import scipy

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Decision, Planting, SetUp
from biasaudit.measures.leakage.steady import steady_line

ERRORS_TO_PASS = 4.2
"""With no leak, `pass` comes about four times in five once the margin is this many standard errors."""
ERRORS_TO_FIND = 3.0
ERRORS_TO_RULE_OUT_STEADY = 6.0
"""The largest of some hundreds of chance differences, and the reach of its upper bound."""
USUAL_ERROR = 0.45
"""The standard error times the root of the number of speakers, assumed when too few are there to tell."""
FEWEST_TO_ESTIMATE = 8
NOT_FOR_WANT_OF_SPEAKERS = ("unaudited-fields", "set-up", "face-shape", "unmixed-strata")


@dataclass(frozen=True)
class Evidence:
    """What the verdict rests on."""

    best: BalancedMean
    upper_bound: float
    p_value: float
    uncontrolled_p_value: float
    smallest_p: float
    pooled_accuracy: float
    pooled_above_line: bool
    chance: float
    margin: float
    speakers: int
    controlled: bool
    """Whether a control applies, to speakers who would be enough for a test without it."""
    steady_bound: float | None = None
    planting: Planting | None = None
    doubtful: "tuple[str, Evidence] | None" = None
    """A group that does not pass against the rest, and the evidence on that."""
    set_up: SetUp | None = None

    @property
    def detectable(self) -> bool:
        return self.p_value <= ALPHA and self.best.mean > self.chance

    @property
    def readable(self) -> bool:
        """Whether it is detectable with or without the control. A viewer has no control."""
        return min(self.p_value, self.uncontrolled_p_value) <= ALPHA and self.best.mean > self.chance

    @property
    def rules_out_steady(self) -> bool:
        return self.steady_bound is None or self.steady_bound < steady_line(self.margin)

    @property
    def may_pass(self) -> bool:
        """Whether no test so far stands against a pass."""
        low = self.upper_bound < self.chance + self.margin and not self.pooled_above_line
        return low and self.smallest_p <= ALPHA and self.rules_out_steady and self.doubtful is None

    @property
    def passes(self) -> bool:
        return self.may_pass and self.planting is not None and self.planting.sensitive


def decide(evidence: Evidence, unaudited: Sequence[str] = (), faces_explain: bool = False) -> Decision:
    """The one place where a labelled verdict is decided. The first rule that applies gives it."""
    if evidence.passes and unaudited:
        return Decision("inconclusive", "unaudited-fields")
    if evidence.passes and evidence.planting:
        return Decision("pass", "under-margin" if evidence.planting.trials else "constant")
    if evidence.set_up and evidence.set_up.explains:
        return Decision("inconclusive", "set-up")
    if evidence.detectable and faces_explain:
        return Decision("inconclusive", "face-shape")
    if evidence.detectable:
        return Decision("leak", "above-chance")
    if evidence.smallest_p > ALPHA:
        return Decision("inconclusive", "unmixed-strata" if evidence.controlled else "too-few-units")
    if evidence.doubtful:
        return Decision("inconclusive", "doubtful-group")
    if evidence.upper_bound >= evidence.chance + evidence.margin:
        return Decision("inconclusive", "upper-bound")
    if evidence.pooled_above_line:
        return Decision("inconclusive", "pooled-accuracy")
    if not evidence.rules_out_steady:
        return Decision("inconclusive", "steady-cue")
    return unfound(evidence.planting)


def unfound(planting: Planting | None) -> Decision:
    """Why a low accuracy is no pass, when it is the planted signals that stand against one."""
    if planting is None:
        return Decision("inconclusive", "not-planted")
    if planting.stronger < 1 - ALPHA:
        return Decision("inconclusive", "like-planted")
    return Decision("inconclusive", "weak-probes")


def untestable(sizes: Mapping[str, int]) -> Decision:
    """Why no probe can be fitted, when the labels' groups have these numbers of speakers with rows."""
    if len(sizes) < 2:
        return Decision("inconclusive", "one-group" if sizes else "no-labels")
    if sum(size > 0 for size in sizes.values()) < 2:
        return Decision("inconclusive", "groups-without-motion")
    return Decision("inconclusive", "small-groups")


def speakers_to_settle(decision: Decision, evidence: Evidence) -> dict[str, int | None]:
    """The record's fields on further speakers. There are none where speakers would not help."""
    if decision.verdict != "inconclusive" or decision.reason_code in NOT_FOR_WANT_OF_SPEAKERS:
        return {}
    weakest = evidence.doubtful[1] if evidence.doubtful else evidence
    return further_speakers(evidence.speakers, evidence.margin, weakest.best, weakest.chance)


def further_speakers(
    speakers: int, margin: float, best: BalancedMean | None = None, chance: float = 0.5
) -> dict[str, int | None]:
    """Roughly those for a pass and, if they are fewer, those that would show the leak seen."""
    unit = USUAL_ERROR
    if best is not None and speakers >= FEWEST_TO_ESTIMATE:
        unit = max(best.error * math.sqrt(speakers), 0.1)

    def more(errors: float, gap: float) -> int:
        return int(float(f"{max((errors * unit / gap) ** 2 - speakers, speakers / 2, 5):.2g}"))

    to_pass = max(
        more(ERRORS_TO_PASS, margin),
        more(ERRORS_TO_RULE_OUT_STEADY, unit * scipy.special.ndtri(steady_line(margin))),
    )
    to_leak = more(ERRORS_TO_FIND, best.mean - chance) if best and best.mean > chance else to_pass
    fewer = to_leak if to_leak < to_pass else None
    return {"more_to_pass": to_pass, "more_to_leak": fewer, "more_speakers": fewer or to_pass}
