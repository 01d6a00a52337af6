"""What a treatment gained and cost, and the one decision on its outcome. `report.remedy` has the words."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from biasaudit.auditing.playback import Faces
from biasaudit.core.results import Estimate, Finding, Frozen, Severity
from biasaudit.generators.neutral.treatments import Treatment
from biasaudit.measures.leakage.results import Leakage, Verdict
from biasaudit.measures.results import Price

SWAP, PITCH = "voice swap", "own pitch"
Outcome = Literal["passes", "lessens", "unproven", "fails", "harms"]
"""From best to worst. Only the first is a success."""
Reason = Literal[
    "leak-gone",
    "no-leak-before",
    "leak-not-ruled-out",
    "leak-remains",
    "no-fall-shown",
    "not-compared",
    "leak-not-lowered",
    "raises-leak",
    "spoils-motion",
]


class Gain(Frozen):
    """One verdict before and after the treatment, both on the same speech."""

    question: str
    """An attribute, "voice swap", or "own pitch" for speakers who are parted by that in place of labels."""
    chance: float
    accuracies: tuple[float, float]
    verdicts: tuple[Verdict, Verdict]
    change: Estimate
    """After minus before, paired by speaker."""
    units: int
    counts: bool = True
    """False for a swap of voices that the treatment undoes, which therefore says nothing of it."""
    identity: str | None = None
    """The one identity that both figures of a swap are for, if they did not take turns."""

    @property
    def fell(self) -> bool:
        return self.change.interval is not None and self.change.interval[1] < 0

    @property
    def rose(self) -> bool:
        """A rise that ends under chance, or in a pass, is no harm."""
        shown = self.change.interval is not None and self.change.interval[0] > 0
        return shown and self.accuracies[1] > self.chance and self.verdicts[1] != "pass"


class Remedy(Frozen):
    """A treated generator, held against its original."""

    source: str
    original: str | None
    """The untreated generator, which need not be a source of the audit. Release 0.3.0 then gave None."""
    treatment: Treatment
    fitted_speakers: int
    outcome: Outcome
    reason_code: Reason
    gains: tuple[Gain, ...] = ()
    own_pitch: Leakage | None = None
    """The verdict that stands in for labels, where there are none and the swap does not count."""
    price: Price | None = None
    faces: Faces | None = None
    choice: dict[str, Any] | None = None
    state: str | None = None
    """These two are what release 0.3.0 stored of its trials and their outcome. Nothing reads them."""

    def findings(self) -> Iterator[Finding]:
        """Without their words, which the report fills in."""
        codes = {
            "treatment-spoils-motion": bool(self.price and self.price.flaws),
            "treatment-raises-leak": any(gain.rose for gain in self.gains if gain.counts),
            "no-remedy": self.outcome == "fails",
            "swap-by-construction": self.treatment.revoices,
        }
        for code in filter(codes.get, codes):
            severity: Severity = "blocking" if code.startswith("treatment-") else "warning"
            yield Finding(code=code, severity=severity, seen="", matters="", remedy="", source=self.source)


def deciding(gains: Sequence[Gain]) -> list[Gain]:
    """The gains on real speakers, or without any the swap's."""
    counted = [gain for gain in gains if gain.counts]
    return [gain for gain in counted if gain.question != SWAP] or counted


def decide(gains: Sequence[Gain], price: Price | None, verdicts: Sequence[Verdict]) -> tuple[Outcome, Reason]:
    """`verdicts` are all those on the treated motion that must pass, whether or not they have a gain."""
    counted = [gain for gain in gains if gain.counts]
    leaks = "leak" in verdicts or any(gain.verdicts[1] == "leak" for gain in counted)
    if price and price.flaws:
        return "harms", "spoils-motion"
    if any(gain.rose for gain in counted):
        return "harms", "raises-leak"
    settled = all(gain.verdicts[1] == "pass" for gain in deciding(gains))
    if price and not leaks and settled and {*verdicts} == {"pass"}:
        leaked = any(gain.verdicts[0] == "leak" for gain in deciding(gains))
        return "passes", "leak-gone" if leaked else "no-leak-before"
    if any(gain.fell for gain in deciding(gains)):
        return "lessens", "leak-remains" if leaks else "leak-not-ruled-out"
    if leaks:
        return "fails", "leak-not-lowered"
    return "unproven", "no-fall-shown" if counted else "not-compared"
