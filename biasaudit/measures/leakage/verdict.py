"""From the evidence to a verdict and its reason."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import scipy

from biasaudit.core.errors import listing
from biasaudit.core.groups import people
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Planting, Timing, Verdict
from biasaudit.measures.leakage.steady import steady_line

ERRORS_TO_PASS = 4.2
"""With no leak, `pass` comes about four times in five once the margin is this many standard errors."""
ERRORS_TO_FIND = 3.0
ERRORS_TO_RULE_OUT_STEADY = 6.0
"""The largest of some hundreds of chance differences, and the reach of its upper bound."""
USUAL_ERROR = 0.45
"""The standard error times the root of the number of speakers, assumed when too few are there to tell."""
FEWEST_TO_ESTIMATE = 8
MEND_TIMING = (
    "Mend the corpus: choose or trim the recordings so that the groups pause alike and speak for equally "
    "long, for instance by having everyone read the same texts."
)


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
    timing: Timing | None = None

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


def decide(evidence: Evidence) -> tuple[Verdict, str, int | None]:
    """The verdict, its reason, and the further speakers that would settle an inconclusive one."""
    line, planting = evidence.chance + evidence.margin, evidence.planting
    if evidence.passes and planting:
        reason = (
            f"Accuracy is at most {evidence.upper_bound:.1%}, under the line of {line:.1%}, and the probes "
            f"found {planting.found:.0%} of the signals of that size planted in this output. From pooled "
            f"windows, a steady cue reads at most {evidence.steady_bound:.1%} of speakers right."
        )
        if not planting.trials:
            reason = "The output is the same in every window, so there is nothing to read from it."
        if evidence.readable:
            p_value = min(evidence.p_value, evidence.uncontrolled_p_value)
            reason += f" A smaller leak is still detectable (p = {p_value:.3f})."
        return "pass", reason, None
    if evidence.timing and evidence.timing.explains:
        return "inconclusive", _timing_reason(evidence, evidence.timing), None
    if evidence.detectable:
        within = " within the strata of the control" if evidence.controlled else ""
        reason = (
            f"The best probe reads {evidence.best.mean:.1%} of windows right. From their pooled windows, "
            f"{evidence.pooled_accuracy:.1%} of speakers are read right. That is above chance{within} "
            f"(p = {evidence.p_value:.3f})."
        )
        if evidence.doubtful and evidence.doubtful[1].detectable:
            group, own = evidence.doubtful
            reason += f" It tells {people(group)} from the rest in {own.best.mean:.1%} of windows."
        return "leak", reason, None
    free = ""
    if evidence.readable:
        free = f"Without the control, it is read above chance (p = {evidence.uncontrolled_p_value:.3f}). "
    if evidence.controlled and evidence.smallest_p > ALPHA:
        reason = (
            "No outcome could be told from chance, because too few strata of the control hold more than one "
            "group. Add speakers of each group to the same strata."
        )
        return "inconclusive", free + reason, None
    weakest = evidence.doubtful[1] if evidence.doubtful else evidence
    more, advice = settle(evidence.speakers, evidence.margin, weakest.best, weakest.chance)
    return "inconclusive", f"{free}{_doubt(evidence)} {advice}", more


def untestable(sizes: Mapping[str, int], margin: float) -> tuple[str, int | None]:
    """Why groups with these numbers of speakers allow no test, and the further speakers that would."""
    absent = [group for group, size in sizes.items() if not size]
    if absent and len(sizes) - len(absent) < 2:
        return f"A test needs two groups, and there is nothing to probe for: {listing(absent)}.", None
    more, advice = settle(sum(sizes.values()), margin)
    few = (
        "A test needs two groups of at least two speakers; with fewer, a group cannot be told from a person."
    )
    return f"{few} {advice}", more


def settle(
    speakers: int, margin: float, best: BalancedMean | None = None, chance: float = 0.5
) -> tuple[int, str]:
    """Roughly the further speakers for a pass, or to show the leak seen if fewer do, and a sentence on it."""
    unit = USUAL_ERROR
    if best is not None and speakers >= FEWEST_TO_ESTIMATE:
        unit = max(best.error * math.sqrt(speakers), 0.1)

    def more(errors: float, gap: float) -> int:
        return int(float(f"{max((errors * unit / gap) ** 2 - speakers, speakers / 2, 5):.2g}"))

    to_pass = max(
        more(ERRORS_TO_PASS, margin),
        more(ERRORS_TO_RULE_OUT_STEADY, unit * scipy.special.ndtri(steady_line(margin))),
    )
    if (
        best is not None
        and best.mean > chance
        and (to_find := more(ERRORS_TO_FIND, best.mean - chance)) < to_pass
    ):
        return to_find, (
            f"About {to_find} more speakers would settle it if the accuracy seen holds. If there is no leak, "
            f"a pass would take about {to_pass} more."
        )
    return to_pass, f"About {to_pass} more speakers would settle it."


def describe_timing(timing: Timing) -> str:
    """How much each group speaks, and for how long."""
    return listing(
        [
            f"{people(group)} speak {share:.0%} of the time in recordings of {timing.seconds[group]:.1f} s"
            for group, share in timing.speaking.items()
        ]
    )


def _timing_reason(evidence: Evidence, timing: Timing) -> str:
    return (
        f"The best probe reads {evidence.best.mean:.1%} of windows right, but the corpus's own timing "
        f"can account for that: {describe_timing(timing)}. No cue was shown beyond it "
        f"(p = {timing.beyond_p_value:.2f}). {MEND_TIMING}"
    )


def _doubt(evidence: Evidence) -> str:
    line, planting = evidence.chance + evidence.margin, evidence.planting
    if evidence.smallest_p > ALPHA:
        return "No outcome could be told from chance, because there are too few speakers."
    unshown = f"No leak was shown (p = {evidence.p_value:.2f})"
    if evidence.doubtful:
        group, own = evidence.doubtful
        return (
            f"{unshown}, but {people(group)} against the rest does not pass: "
            f"{own.best.mean:.1%} of windows are read right, and at most {own.upper_bound:.1%}."
        )
    if evidence.upper_bound >= line:
        return f"{unshown}, but accuracy may reach {evidence.upper_bound:.1%}, over the line of {line:.1%}."
    if evidence.pooled_above_line:
        return (
            f"{unshown}, but pooled windows read {evidence.pooled_accuracy:.1%} of speakers right, "
            f"over the line of {line:.1%}."
        )
    if not evidence.rules_out_steady:
        return (
            f"{unshown}, but a faint, steady cue could read {evidence.steady_bound:.1%} of speakers right "
            f"from their pooled windows, over the line of {steady_line(evidence.margin):.0%}."
        )
    if planting is None:
        return f"{unshown}, but these probes were not tested on planted signals."
    if planting.stronger < 1 - ALPHA:
        return (
            f"{unshown}, but one the size of the margin cannot be ruled out: {1 - planting.stronger:.0%} of "
            "such signals, planted in this output, stood out no more than the real labels do."
        )
    return (
        f"{unshown}, but the probes found only {planting.found:.0%} of the signals the size of the margin "
        "that were planted in this output."
    )
