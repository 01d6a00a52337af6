"""From what the probes read of the voice to a verdict and its reason."""

import math
from collections.abc import Callable

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Planting, Verdict
from biasaudit.measures.swap.results import CHANCE, FEWEST_UNITS, ONE_VOICE, Swap

ERRORS_TO_SETTLE = 3.0


def fewest_to_pass(margin: float) -> int:
    """The units at which motion that is the same in both voices passes."""
    return max(math.ceil(math.log(2 * ALPHA) / math.log(1 - margin / CHANCE)), FEWEST_UNITS)


def decide(found: Swap, best: BalancedMean, compared: float, plant: Callable[[], Planting]) -> Swap:
    """The figures that were `found`, with their verdict. `compared` is the share of utterances behind them.

    With the same random numbers in both voices, any change is significant. So a leak must also be large.
    """
    accuracy, p_value, line = best.mean, found.p_value, CHANCE + found.margin
    may_pass = found.upper_bound < line and found.units >= FEWEST_UNITS and compared > 0.5
    planting = plant() if may_pass or (found.detectable and accuracy < line) else None

    def judged(verdict: Verdict, reason: str, more: int | None = None) -> Swap:
        reason += f" {ONE_VOICE}" * (found.unit == "utterance")
        return found.model_copy(
            update={"verdict": verdict, "reason": reason, "planting": planting, "more_units": more}
        )

    if may_pass and planting is not None and planting.sensitive:
        reason = (
            f"The voice can be told from at most {found.upper_bound:.1%} of windows, under the line of "
            f"{line:.1%}, and {planting.found:.0%} of the signals of that size planted in this "
            "output were found."
        )
        if not planting.trials:
            reason = "The output is the same in every window, so there is nothing to read from it."
        if found.detectable:
            reason += f" The motion does change with the voice (p = {p_value:.3f}), by less than the margin."
        return judged("pass", reason)
    # A probe fitted on a dozen speakers reads less than there is, so the planted signals judge too.
    outweighs = planting is not None and planting.stronger < 0.5 and found.upper_bound >= line
    if found.detectable and (accuracy >= line or outweighs):
        size = "the change is larger than most planted signals that reach" if outweighs else "that is over"
        reason = (
            f"The motion changes with the voice (p = {p_value:.3f}). The best probe tells the high voice "
            f"from the low one in {accuracy:.1%} of windows, and {size} the line of {line:.1%}."
        )
        return judged("leak", reason)
    if compared <= 0.5:
        return judged("inconclusive", too_few_compared(compared))
    more = _more_units(found, best)
    advice = f"About {more} more {found.unit}{'s' * (more > 1)} would settle it."
    return judged("inconclusive", f"{_doubt(found, planting if may_pass else None)} {advice}", more)


def too_few_compared(share: float) -> str:
    some = f"Only {share:.0%} of the utterances" if share else "No utterance"
    return f"{some} could be compared in both voices. Use clear speech by adults, a second or more at a time."


def _more_units(found: Swap, best: BalancedMean) -> int:
    """Rough, from the standard error and how far from the line the accuracy seems to be."""
    gap = abs(CHANCE + found.margin - best.mean) if found.detectable else found.margin
    needed = found.units * (ERRORS_TO_SETTLE * best.error / max(gap, found.margin / 4)) ** 2
    if found.units < FEWEST_UNITS:
        needed = 0
    least = fewest_to_pass(found.margin) + 1
    more = max(needed, least if found.units < least else 1.5 * found.units) - found.units
    return int(float(f"{math.ceil(more):.2g}"))


def _doubt(found: Swap, planting: Planting | None) -> str:
    if found.units < FEWEST_UNITS:
        alone = ", or one voice by itself with that many utterances" if found.unit == "speaker" else ""
        return f"A test needs at least {FEWEST_UNITS} {found.unit}s{alone}, and there are {found.units}."
    seen = f"No change with the voice was shown (p = {found.p_value:.2f}), but"
    if found.detectable:
        seen = (
            f"The motion changes with the voice (p = {found.p_value:.3f}), and the best probe reads "
            f"{found.balanced_accuracy:.1%} of windows right, but"
        )
    if planting is None:
        line = CHANCE + found.margin
        return f"{seen} accuracy may reach {found.upper_bound:.1%}, over the line of {line:.1%}."
    if planting.stronger < 1 - ALPHA:
        return (
            f"{seen} a change the size of the margin cannot be ruled out: {1 - planting.stronger:.0%} of "
            "such signals, planted in this output, stood out no more than the real difference does."
        )
    return f"{seen} only {planting.found:.0%} of the signals planted in this output were found."
