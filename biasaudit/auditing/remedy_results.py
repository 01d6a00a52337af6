"""What a treatment gained and cost, on speakers that it never saw."""

from collections.abc import Iterator, Sequence
from typing import Literal

from biasaudit.auditing.playback import Faces
from biasaudit.core.results import Estimate, Frozen
from biasaudit.generators.neutral.choice import Choice
from biasaudit.measures.leakage.results import Verdict
from biasaudit.measures.results import Price

SWAP, PITCH = "voice swap", "own pitch"
State = Literal["works", "reduces", "fails", "spoils", "unproven"]
FLAWS = {
    "stillness": "it moves too little",
    "deafness": "it follows the speech too little",
    "noise": "it jitters",
    "lip_reading": "its lips show less of what is said",
    "closures": "its lips close less often for p, b and m",
    "brief_events": "it loses blinks or other brief events",
    "out_of_range": "it leaves the generator's own range",
    "bone_lengths": "it stretches the bones",
    "expressiveness": "it loses the speaker's expressiveness",
    "unlikeness": "it has little in common with the untreated motion",
}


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

    @property
    def fell(self) -> bool:
        return self.change.interval is not None and self.change.interval[1] < 0

    @property
    def stays(self) -> bool:
        """Whether there is a leak after the treatment, or more than half of one that there was before."""
        before, after = (each - self.chance for each in self.accuracies)
        return self.verdicts[1] == "leak" or (self.verdicts[0] == "leak" and after > before / 2)

    @property
    def words(self) -> str:
        what = {
            SWAP: "In the voice swap, high is told from low",
            PITCH: "High speakers are told from low ones",
        }.get(self.question, f"The speaker's {self.question} is read")
        before, after = (f"{each:.0%}" for each in self.accuracies)
        low, high = (f"{100 * each:+.0f}".replace("-", "−") for each in self.change.interval or (-1, 1))
        change = f"95% interval of the change: {low} to {high} points"
        return f"{what} {after} of the time, against {before} untreated ({change})."


class Remedy(Frozen):
    """A treated generator, held against its original."""

    source: str
    original: str | None
    """None if the audit does not hold it. Then there is no gain, and no price."""
    choice: Choice
    gains: tuple[Gain, ...] = ()
    price: Price | None = None
    state: State
    faces: Faces | None = None

    @property
    def claim(self) -> str:
        """The outcome in plain words. A fall in the swap alone is about the voice, and not about a group."""
        name, original = f"“{self.choice.treatment.name}”", self.original
        if original is None:
            return f"{self.source} has the treatment {name}. For the gain, audit its original too."
        faults = ", and ".join(FLAWS[flaw] for flaw in (self.price.flaws if self.price else ()))
        what = f"the leak in {original}" if self._fell else f"how much the voice changes {original}"
        return {
            "works": f"The treatment {name} lowers {what}, and no leak is found after it.",
            "reduces": f"The treatment {name} lowers {what}, but does not remove the leak.",
            "fails": f"No treatment works for {original}. The best attempt was {name}.",
            "spoils": f"The treatment {name} is no remedy for {original}: {faults}.",
            "unproven": f"These speakers do not show that the treatment {name} helps {original}.",
        }[self.state]

    @property
    def evidence(self) -> str:
        """The figures behind the claim, what limits it, and the price."""
        counted = [gain for gain in self.gains if gain.counts]
        first = next((gain for gain in counted if gain.question != SWAP), None)
        shown = [gain.words for gain in counted if gain is first or gain.stays or not self._fell]
        return " ".join([*shown, *self._limits(counted, first), self.price_sentence]).strip()

    @property
    def _fell(self) -> bool:
        return any(gain.fell for gain in self.gains if gain.question != SWAP)

    def _limits(self, counted: Sequence[Gain], first: Gain | None) -> Iterator[str]:
        if self.choice.treatment.middle_voice:
            yield "The voice swap cannot judge this treatment, which undoes just what the swap changes."
        if self.state not in ("works", "unproven") or not self.original:
            return
        if first is None or first.question == PITCH:
            yield "Whether a group can still be read takes an audit of labelled speakers."
        elif not first.fell:
            yield f"A fall in how well {first.question} is read would take more speakers to show."
        elif any(gain.verdicts[1] != "pass" for gain in counted):
            yield "To rule out a small leak would take more speakers."

    @property
    def price_sentence(self) -> str:
        if not (price := self.price):
            return ""
        kept = {"amount of motion": price.motion_kept, "fit to speech": price.fit_kept}
        parts = [f"{share:.0%} of the {name}" for name, share in kept.items() if share is not None]
        keeps = f"keeps {' and '.join(parts)}, and " * bool(parts)
        return (
            f"The treated generator {keeps}correlates at {price.likeness.value:.2f} with the untreated one."
        )
