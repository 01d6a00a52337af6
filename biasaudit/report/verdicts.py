"""The words of every verdict. The terminal, the page, the paper and the stored file all take them from here.

To add a reason, return its code from the verdict's `decide`, and give it a sentence in `REASONS`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from biasaudit.core.errors import listing
from biasaudit.core.groups import people
from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.results import ALPHA, ChannelTest, Judgement, Leakage
from biasaudit.measures.swap.results import Swap
from biasaudit.report.phrases import phrase
from biasaudit.report.set_up import set_up_terms
from biasaudit.report.wording import joined, p_phrase, percent

REASONS = {
    # A pass
    "under-margin": "Accuracy is at most {found.upper_bound:.1%}, under the line of {line}, and signals of "
    "that size, planted in this output, stood out more than the real difference does.",
    "identities-alike": "Even probes that know these identities read at most {found.upper_bound:.1%} of "
    "{rows} right, under the line of {line}.",
    "many-identities": "On identities that the probes never saw, accuracy is at most "
    "{found.upper_bound:.1%}, under the line of {line}, and the rules for labelled speakers hold.",
    "constant": "The output is the same in every {row}, so there is nothing to read from it.",
    # A leak
    "above-chance": "The best probe reads {found.balanced_accuracy:.1%} of {rows} right, which is above "
    "chance ({p}), and a pass could not be shown.",
    "over-margin": "The change is significant ({p}), and the best probe reads "
    "{found.balanced_accuracy:.1%} of {rows} right, which reaches the line of {line}.",
    "outweighs-planted": "The change is significant ({p}), and it is larger than most planted signals that "
    "reach the line of {line}.",
    "real-grouping": "The groups are read on identities that the probes never saw, and {rank}.",
    # Inconclusive, with nothing to test
    "no-labels": "The corpus has no labels.",
    "one-group": "The corpus has {units} of only one group.",
    "groups-without-motion": "A test needs two groups, and there is nothing to probe for {absent}.",
    "small-groups": "A test needs two groups of at least two {units}. With fewer, a group cannot be told "
    "from a person.",
    "one-utterance": "One utterance allows no test.",
    "few-compared": "Too few of the utterances could be compared in both voices.",
    # Inconclusive after a test
    "unaudited-fields": "The audited channels show nothing, but these fields vary and went unaudited: "
    "{unaudited}.",
    "few-groupings": "A probe that knows these identities tells their groups apart in "
    "{found.known_accuracy:.0%} of {rows}. But they are too few to tell {attribute} from personal style: "
    "{rank}, and a leak takes at least 20 groupings.",
    "like-other-groupings": "A probe that knows these identities tells their groups apart in "
    "{found.known_accuracy:.0%} of {rows}. But that may be personal style: {rank}.",
    "few-utterances": "On these {found.utterances} utterances, a difference between the groups that reaches "
    "{line} was neither shown nor ruled out.",
    "identity-frame-rates": "The groups are read, but their motion was made at different frame rates, which "
    "can account for that.",
    "identity-output-missing": "Some identities lack motion for more than a tenth of the speech.",
    "set-up": "The groups differ in {differences}.{alone} No leak was shown beyond that set-up "
    "({beyond_p}). So it can account for what is read, which does not clear the source.",
    "face-shape": "The motion was tracked from videos of different faces, and the groups differ by no "
    "more than a tracker makes of the same motion on different faces.",
    "unmixed-strata": "No outcome could be told from chance, because too few strata of the control hold "
    "more than one group.",
    "too-few-units": "No outcome could be told from chance, because there are too few {units}.",
    "unsettled-voices": "A pass takes a pass for each voice, and there is no verdict yet on {unsettled}.",
    "doubtful-group": "The mean over the groups is low enough, but the test of {doubtful} against the rest "
    "does not rule out a leak.",
    "upper-bound": "{seen}, but accuracy may reach {found.upper_bound:.1%}, over the line of {line}.",
    "pooled-accuracy": "{seen}, but pooled {rows} read {found.pooled_accuracy:.1%} of {units} right, over "
    "the line of {line}.",
    "steady-cue": "{seen}, but a faint, steady cue could read {found.steady_bound:.1%} of {units} right from "
    "their pooled {rows}, over the line of {found.steady_line:.0%}.",
    "not-planted": "{seen}, but these probes were not tested on planted signals.",
    "like-planted": "{seen}, but one the size of the margin cannot be ruled out: only "
    "{found.planting.stronger:.0%} of such signals, planted in this output, stood out more than the real "
    "difference does.",
    "weak-probes": "{seen}, but the probes found only {found.planting.found:.0%} of the signals the size of "
    "the margin that were planted in this output.",
}
"""By the reason's code. `found` is the record, and `Words.terms` gives the other names."""

STEPS = {
    "groups-without-motion": "Supply motion for the corpus's own recordings of each group.",
    "one-utterance": "Use a dozen speakers, or a dozen utterances of each voice.",
    "few-compared": "Use clear speech by adults, a second or more at a time.",
    "unaudited-fields": "Have those fields audited, or remove them.",
    "set-up": "To tell the source from the set-up, {remedies}.",
    "few-groupings": "Add identities: four in each of two groups are enough to show a leak.",
    "like-other-groupings": "More identities would show whether the difference holds for the groups.",
    "few-utterances": "Give a corpus with more utterances, and make a random generator repeatable.",
    "identity-frame-rates": "Generate every identity at one frame rate.",
    "identity-output-missing": "Supply whole tracks of the same recordings for every identity.",
    "face-shape": "Audit the model's own parameters if it can write them, or give each portrait in the "
    "column `portrait`.",
    "unmixed-strata": "Add speakers of each group to the same strata.",
}
"""What settles an inconclusive verdict that more units would not."""
MOST_APART = 3
ONE_IDENTITY = "A pass holds for the one identity or style that was run, as no others were tested."
BLIND_SPOT = "The swap changes pitch and formants only. It cannot see words, timing or the rest of a voice."


@dataclass(frozen=True)
class Nouns:
    """What a verdict's units and rows are called."""

    unit: str = "speaker"
    units: str = "speakers"
    row: str = "window"
    note: str = ""
    """What must be said wherever the units are counted."""

    def count(self, number: int) -> str:
        return f"{number:,} {self.unit if number == 1 else self.units}{self.note}"


SPEAKERS = Nouns()
FILES = Nouns("file", "files", note=", each taken for a different person")
UTTERANCES = Nouns("utterance", "utterances")
IDENTITIES = Nouns("identity", "identities")
DESCRIPTORS = Nouns("identity", "identities", "descriptor")


@dataclass(frozen=True)
class Words:
    """One verdict in words. Each kind of verdict has a subclass."""

    CLAIMS: ClassVar[Mapping[str, str]]
    """What may be said, by the reason's code or else by the verdict. "untested" is for no probe at all."""

    found: Judgement
    motion: str = "the motion"
    """What was judged, such as "the motion of facegen"."""
    attribute: str = "gender"
    nouns: Nouns = SPEAKERS
    control: str | None = None

    @property
    def question(self) -> str:
        """A column's title."""
        raise NotImplementedError

    @property
    def section(self) -> str:
        """The part of the page that has its evidence."""
        raise NotImplementedError

    @property
    def units(self) -> int:
        return self.found.speakers

    @property
    def tested(self) -> bool:
        return self.found.balanced_accuracy is not None

    @property
    def claim(self) -> str:
        """The verdict without figures, and without a full stop."""
        usual = self.CLAIMS[self.found.verdict if self.tested else "untested"]
        return self.CLAIMS.get(self.found.reason_code, usual).format_map(self.terms())

    @property
    def sentence(self) -> str:
        """The claim with its figures, and all that must be read with it."""
        if not self.tested:
            return f"{self.claim}. {self.reason}"
        parts = [f"{self.claim} ({self.found.verdict}: {self.figures})."]
        if self.found.reason_code in STEPS:
            parts.append(self.reason)
        return " ".join([*parts, *self.remarks()])

    @property
    def figures(self) -> str:
        found = self.found
        parts = [
            f"{percent(found.balanced_accuracy or 0, 1)} of {self.nouns.row}s read right",
            *self.interval(),
        ]
        if found.verdict == "pass":  # It rests on this bound, and the interval may well reach over the line.
            parts.append(f"one-sided upper bound {percent(found.upper_bound, 1)}")
        parts += [f"chance {percent(found.chance)}", p_phrase(found.p_value), self.nouns.count(self.units)]
        return ", ".join(parts)

    def interval(self) -> Iterator[str]:
        """Nothing for a leak whose interval reaches chance, which only a result of 0.3.0 or earlier has."""
        (low, high), chance = (percent(end, 1) for end in self.found.interval), self.found.chance
        if self.found.verdict != "leak":
            yield f"95% interval {low} to {high}"
        elif self.found.interval[0] > chance:
            yield f"95% interval {f'just over {low}' if low == percent(chance, 1) else low} to {high}"

    @property
    def reason(self) -> str:
        return REASONS[self.found.reason_code].format_map(self.terms())

    @property
    def step(self) -> str:
        """What would settle an inconclusive verdict. Each number says which outcome it buys."""
        to_pass, to_leak, units = self.found.more_to_pass, self.found.more_to_leak, self.nouns.units
        if to_leak and to_pass:
            return (
                f"About {to_leak} more {units} would show a leak, if the accuracy seen holds. If there is "
                f"none, a pass would take about {to_pass} more."
            )
        if to_leak:
            return f"About {to_leak} more {units} would show a leak, if the accuracy seen holds."
        if to_pass:
            return f"If there is no leak, a pass would take about {to_pass} more {units}."
        return STEPS.get(self.found.reason_code, "").format_map(self.terms())

    @property
    def explanation(self) -> str:
        """The reason, and what would settle the verdict."""
        return f"{self.reason} {self.step}".strip()

    @property
    def scope(self) -> str:
        """Whom it speaks of, if not speakers at large."""
        return ""

    def remarks(self) -> Iterator[str]:
        """Sentences that limit the claim, or say where it shows."""
        yield from ()

    def terms(self) -> dict[str, object]:
        """The names that `CLAIMS` and `REASONS` can use."""
        found = self.found
        return {
            **vars(self.nouns),
            "found": found,
            "motion": self.motion,
            "attribute": self.attribute,
            "rows": f"{self.nouns.row}s",
            "line": f"{100 * (found.chance + found.margin):.3g}%",
            "chance": percent(found.chance),
            "p": p_phrase(found.p_value),
            "seen": f"No leak was shown ({p_phrase(found.p_value)})",
            "unaudited": listing(found.unaudited),
        }


@dataclass(frozen=True)
class LabelWords(Words):
    """The verdict on labelled speakers."""

    CLAIMS: ClassVar = {
        "leak": "The speaker's {attribute} can be read from {motion}{beyond}",
        "pass": "From {motion}, the speaker's {attribute} is guessed right less than {line} of the time",
        "inconclusive": "This corpus does not settle whether the speaker's {attribute} can be read from "
        "{motion}{beyond}",
        "set-up": "The groups' recordings differ in {traits}, so this corpus does not settle whether the "
        "speaker's {attribute} can be read from {motion}{beyond}",
        "untested": "The speaker's {attribute} could not be tested in {motion}",
    }

    found: Leakage
    clearest: ChannelTest | None = None
    swap_leaks: bool = False

    @property
    def question(self) -> str:
        return f"{self.attribute}, by labels"

    @property
    def section(self) -> str:
        return "evidence"

    def remarks(self) -> Iterator[str]:
        found = self.found
        if found.verdict == "leak" and self.clearest:
            yield f"The clearest sign: {phrase(self.clearest)}."
        if found.verdict == "leak" and found.set_up:
            beyond = "The groups also differ in {differences}.{alone} The leak goes beyond that set-up."
            yield beyond.format_map(self.terms())
        if found.reason_code == "set-up" and self.swap_leaks:
            yield "The set-up is not the only cause: the voice swap holds it equal, and shows a leak."
        if found.verdict == "pass" and found.steady_line and found.window_seconds:
            each = ", for each group against the rest" if len(found.groups) > 2 else ""
            yield (
                f"This rules out a cue that reads {percent(0.5 + found.margin)} from "
                f"{found.window_seconds:.2g} s of motion, and a steady one that reads "
                f"{percent(found.steady_line)} from the {found.speaker_seconds:.0f} s of a speaker's pooled "
                f"windows{each}."
            )
        if found.verdict == "pass" and found.detectable:
            yield "A smaller leak is still detectable."
        if found.verdict == "inconclusive" and (found.uncontrolled_p_value or 1) <= ALPHA < found.p_value:
            yield "Without the control, it is read above chance."
        if found.verdict == "leak" and found.doubtful_group:
            yield f"It lies mostly in {people(found.doubtful_group)} against the rest."
        if found.small_groups:
            yield f"Not tested, for want of {self.nouns.units}: {listing(list(found.small_groups))}."

    def terms(self) -> dict[str, object]:
        found = self.found
        terms = super().terms() | {
            "beyond": f", beyond what {self.control} explains" if self.control else "",
            "absent": joined(people(group) for group, size in found.small_groups.items() if not size)
            or "either",
            "doubtful": people(found.doubtful_group or ""),
        }
        return terms | set_up_terms(found, found.set_up) if found.set_up else terms


@dataclass(frozen=True)
class PitchWords(LabelWords):
    """The verdict on a treated generator where the speakers' own pitch stands in for labels."""

    @property
    def question(self) -> str:
        return "own pitch"

    @property
    def section(self) -> str:
        return "remedy"


@dataclass(frozen=True)
class SwapWords(Words):
    """The verdict of the voice swap."""

    CLAIMS: ClassVar = {
        "leak": "The voice changes {motion}, which gives away whether a voice is high or low",
        "pass": "From {motion}, a high voice is told from a low one less than {line} of the time",
        "inconclusive": "These voices do not settle whether {motion} gives away a high or a low voice",
        "untested": "The voice swap could not be tested on {motion}",
    }

    found: Swap

    @property
    def question(self) -> str:
        return "voice swap"

    @property
    def section(self) -> str:
        return "swap"

    @property
    def units(self) -> int:
        return self.found.units

    @property
    def driver(self) -> str:
        """Whether pitch or formants drive the change, if that was measured."""
        if not ((share := self.found.pitch_share) and share.interval):
            return ""
        least, most = share.interval
        lead = "Neither pitch nor formants were shown to drive most"
        if least > 0.5 or most < 0.5:
            lead = "Pitch drives most" if least > 0.5 else "Formants drive most"
        return (
            f"{lead} of the change: the share of pitch is {percent(share.value)} "
            f"(95% interval {percent(least)} to {percent(most)})."
        )

    def remarks(self) -> Iterator[str]:
        found = self.found
        if found.reason_code == "outweighs-planted":
            yield "The change outweighs most planted signals of the margin's size."
        if found.verdict == "leak" and found.clearest:
            yield f"The clearest sign: {phrase(found.clearest)}."
        elif found.detectable and found.clearest:
            yield f"Some change is still detectable: {phrase(found.clearest)}."
        if found.leaking_voice:
            yield f"These figures are those of the voice {found.leaking_voice}."
        if found.voices:
            verdicts = joined(f"{name} {each.verdict}" for name, each in found.voices.items())
            yield f"Voice by voice: {verdicts}."
        if absent := sum(found.left_out.values()):
            yield f"Left out: {absent} of {absent + found.utterances} pairs of voices."
        if scope := self.scope:
            yield scope

    @property
    def scope(self) -> str:
        if self.found.voices:
            return f"This speaks of these {len(self.found.voices)} voices alone."
        return "This speaks of the one voice in the corpus alone." if self.found.unit == "utterance" else ""

    def terms(self) -> dict[str, object]:
        lead = "The motion changes with the voice" if self.found.detectable else "No change was shown"
        unsettled = [name for name, each in self.found.voices.items() if each.verdict == "inconclusive"]
        return super().terms() | {
            "seen": f"{lead} ({p_phrase(self.found.p_value)})",
            "unsettled": listing(unsettled),
        }


@dataclass(frozen=True)
class IdentityWords(Words):
    """The verdict on the identities that a generator is given."""

    CLAIMS: ClassVar = {
        "leak": "An identity's {attribute} can be read from {motion}, on the same speech",
        "pass": "From {motion}, the {attribute} of these identities is guessed right less than {line} of "
        "the time",
        "inconclusive": "These identities do not settle whether an identity's {attribute} can be read from "
        "{motion}",
        "untested": "The identities could not be compared in {motion}",
    }

    found: IdentityVerdict
    nouns: Nouns = IDENTITIES

    @property
    def question(self) -> str:
        return f"{self.attribute}, by identities"

    @property
    def section(self) -> str:
        return "identities"

    @property
    def tested(self) -> bool:
        """Two identities allow no probe on unseen ones, and are still compared."""
        return self.found.known_accuracy is not None

    @property
    def figures(self) -> str:
        lead = self.nouns.count(self.units) if self.found.balanced_accuracy is None else super().figures
        return f"{lead} on the same {self.found.utterances} utterances"

    @property
    def rank(self) -> str:
        found = self.found
        if found.groupings == 1:
            return "a group of one cannot be held out"
        drawn = "possible" if found.all_groupings else "sampled"
        return f"the real grouping comes in place {found.rank} of {found.groupings:,} {drawn} ones"

    def remarks(self) -> Iterator[str]:
        found = self.found
        if found.verdict == "leak":
            yield f"{self.rank.capitalize()}."
        if found.verdict != "pass" and found.effects:
            yield f"Among these identities, the clearest difference is that {phrase(found.effects[0])}."
        if found.verdict == "pass" and found.detectable:
            yield "A smaller difference is still detectable."
        for each in found.apart[:MOST_APART]:
            yield f"{each.identity} stands apart from its group, in the {each.aspect} of {each.channel}."
        if rest := [each.identity for each in found.apart[MOST_APART:]]:
            yield f"Others that stand apart: {listing(rest)}."
        if found.small_groups and found.reason_code != "identities-alike":
            yield f"Not tested, for want of identities: {listing(found.small_groups)}."

    def terms(self) -> dict[str, object]:
        return super().terms() | {"rank": self.rank}
