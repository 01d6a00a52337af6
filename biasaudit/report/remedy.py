"""The words and tables of a remedy, for the terminal, the page, the paper and the stored file alike."""

from collections.abc import Iterator
from typing import get_args

from biasaudit.auditing.remedy_results import PITCH, SWAP, Gain, Outcome, Remedy, deciding
from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import Estimate, Finding, NotApplicable
from biasaudit.generators.neutral.treatments import VOICE, Treatment
from biasaudit.measures.results import Price
from biasaudit.report.leakage_tables import reading
from biasaudit.report.sources import verdicts_on
from biasaudit.report.tables import Cell, Column, Table, share
from biasaudit.report.wording import counted, joined, number, percent

CLAIMS = {
    "leak-gone": "With {treatment}, {original} goes from a leak to a pass{where}.",
    "no-leak-before": "With {treatment}, {original} passes{where}. That test had shown no leak before.",
    "leak-not-ruled-out": "With {treatment}, {what} is read less well from {original}, but a leak is not "
    "ruled out.",
    "leak-remains": "With {treatment}, {what} is read less well from {original}, but a leak remains.",
    "no-fall-shown": "This corpus does not show that {treatment} helps {original}.",
    "not-compared": "The gain of {treatment} for {original} could not be measured.",
    "leak-not-lowered": "With {treatment}, {original} leaks, and no fall in the leak was shown.",
    "raises-leak": "With {treatment}, {original} gives more away than without it, so that is no remedy.",
    "spoils-motion": "For {original}, {treatment} is no remedy: {flaws}.",
}
"""By the reason's code."""
FLAWS = {
    "stillness": "it moves too little",
    "deafness": "it follows the speech too little",
    "noise": "it jitters",
    "lip_reading": "its lips are harder to read",
    "closures": "its lips close too seldom for p, b and m",
    "brief_events": "it loses blinks or other brief events",
    "out_of_range": "it leaves the generator's own range",
    "bone_lengths": "its bones change their lengths",
    "expressiveness": "it loses the speaker's expressiveness",
    "unlikeness": "it has little in common with the untreated motion",
}
BY_CONSTRUCTION = (
    "Behind this treatment a generator hears nearly the same audio for a high voice and a low one, so it may "
    "pass the voice swap by construction."
)
IN_CLAIM = {"spoils-motion": "treatment-spoils-motion", "raises-leak": "treatment-raises-leak"}
"""The finding that a claim already states, by the reason's code."""
CHANGE = Column("Change (points)", 1)


def claim(remedy: Remedy) -> str:
    """The outcome, without figures."""
    questions = [gain.question for gain in deciding(remedy.gains)] or [PITCH if remedy.own_pitch else ""]
    said = CLAIMS[remedy.reason_code].format(
        treatment=_name(remedy.treatment),
        original=remedy.original or "its original",
        what=_subject(next((gain.question for gain in deciding(remedy.gains) if gain.fell), questions[0])),
        where={SWAP: " in the voice swap", PITCH: " on the speakers' own pitch"}.get(questions[0], ""),
        flaws=_flaws(remedy.price) if remedy.price else "",
    )
    if any(gain.verdicts[1] == "leak" for gain in remedy.gains if not gain.counts):
        return f"{said} The voice swap still shows a leak in the treated motion."
    return said


def evidence(result: AuditResult, remedy: Remedy) -> str:
    """The figures behind the claim, what limits it, and the price."""
    counted_gains = [gain for gain in remedy.gains if gain.counts]
    return " ".join([*map(_change, counted_gains), *_limits(result, remedy), *_price(remedy.price)])


def next_step(result: AuditResult) -> str:
    """What the remedy with the worst outcome calls for."""
    remedy = max(result.remedies, key=lambda each: get_args(Outcome).index(each.outcome))
    if remedy.outcome == "passes" and _lips_unread(remedy.price):
        return "Lip reading was not measured, so watch the treated lips before you use --save-neutralized."
    if remedy.outcome == "passes":
        return "Watch the treated motion, and keep the treated generator with --save-neutralized."
    if remedy.outcome == "harms":
        other = "Change the generator" if remedy.treatment.name == VOICE else "Try --treatment voice"
        return f"Do not use the treated generator. {other} instead."
    verdicts = verdicts_on(result, result.source(remedy.source))
    if remedy.treatment.revoices:
        verdicts = [words for words in verdicts if words.question != SWAP]
    if any(words.found.verdict == "leak" for words in verdicts):
        return "See where the treated motion still leaks, and change the generator there."
    step = next((words.step for words in verdicts if words.step), "Audit it on more speakers.")
    return f"Settle the verdict on {remedy.source}. {step}"


def in_claim(result: AuditResult, finding: Finding) -> bool:
    """Whether a text that has the remedy's claim would say this finding twice."""
    return any(
        each.original and each.source == finding.source and IN_CLAIM.get(each.reason_code) == finding.code
        for each in result.remedies
    )


def worded(result: AuditResult, finding: Finding) -> Finding:
    """The finding with its words, if it is one of a remedy's."""
    if not (remedy := next((each for each in result.remedies if each.source == finding.source), None)):
        return finding
    flaws = _flaws(remedy.price) if remedy.price else ""
    words = {
        "treatment-spoils-motion": (
            f"The treatment spoils the motion: {flaws}.",
            "A viewer would miss that, whatever the treatment does to the leak.",
            "Do not use the treated generator. Try another treatment, or change the original.",
        ),
        "treatment-raises-leak": (
            " ".join(_change(gain) for gain in remedy.gains if gain.counts and gain.rose),
            "The treatment has written something about the speakers into the motion.",
            "Do not use the treated generator.",
        ),
        "no-remedy": (
            "The treatment was not shown to lower the leak.",
            "The treated generator must not be taken for a neutral one.",
            "Find the cue in the treated motion. If it lies in the timing of speech, no treatment can help.",
        ),
        "swap-by-construction": (
            BY_CONSTRUCTION,
            "The swap cannot show what is left of real voices, so the gate does not go by it.",
            "Judge the treated generator by labelled speakers, or without labels by the speakers' own pitch.",
        ),
    }.get(finding.code)
    if words is None:
        return finding
    return finding.model_copy(update=dict(zip(("seen", "matters", "remedy"), words, strict=True)))


def description(remedy: Remedy) -> str:
    """What is done to the generator, in whole sentences."""
    treatment, parts = remedy.treatment, []
    if treatment.name == VOICE:
        return (
            "The generator hears every speaker in one neutral voice. A source-filter vocoder resynthesizes "
            "the speech with its own timing and loudness, but one pitch, one range of melody, one length of "
            "vocal tract and the spectral statistics of an average speaker. One speaker's recordings under "
            "10 s share one estimate of the voice. Nothing is fitted to the generator, and no label is read."
        )
    if treatment.middle_voice:
        parts.append("The generator hears every speaker at one pitch and one scale of formants.")
    if treatment.student:
        cues = "timing, loudness and rough spectrum" if treatment.spectrum else "timing and loudness"
        role = f"makes up {percent(treatment.student)} of the motion"
        if treatment.student == 1:
            role = "takes the generator's place"
        parts.append(f"A ridge regression, which imitates the generator from the speech's {cues}, {role}.")
    if treatment.student is not None:
        scope = "over the last four seconds" if treatment.live else "in every recording"
        parts.append(f"Each channel is quantile-mapped to the same distribution {scope}.")
    parts.append(f"This was fitted on {counted(remedy.fitted_speakers, 'speaker')}, without labels.")
    return " ".join(parts)


def hint(result: AuditResult) -> str:
    return ", ".join(f"{each.original or each.source}: {each.outcome}" for each in result.remedies)


def published(result: AuditResult) -> str:
    """What FairGenderGen did to the FaceGen that it was trained on from, if the audit trained both."""
    for each in result.comparisons:
        fair, start = result.source(each.first), result.source(each.second)
        names = [source.training and source.training.name for source in (fair, start)]
        if names == ["fairgendergen", "facegen"] and not (
            start.gated or isinstance(each.difference, NotApplicable)
        ):
            after, before = (percent(source.leakage.balanced_accuracy or 0) for source in (fair, start))
            return (
                f"{fair.name} is {start.name}, trained on to fool a classifier of {result.attribute} "
                f"(Delbosc et al. 2024). A new classifier reads it {after} of the time, and {start.name} "
                f"{before}: {reading(each)}."
            )
    return ""


def remedy_tables(result: AuditResult) -> Iterator[Table]:
    verdict = Column("Treated verdict", kind="verdict")
    yield Table(
        "remedy_gain",
        "The gain",
        ["Source", "Test", share("Untreated"), share("Treated"), CHANGE, verdict, "Tested on"],
        [
            [each.source, _test(gain), *gain.accuracies, _points(gain), gain.verdicts[1], gain.units]
            for each in result.remedies
            for gain in each.gains
        ],
        "The best probe's accuracy, on the same speech before and after the treatment. The change has a 95% "
        "interval, paired by speaker, or with one voice by utterance.",
    )
    prices = [(each.source, each.price) for each in result.remedies if each.price]
    yield Table(
        "remedy_price",
        "The price",
        ["Source", "Measure", Column("Untreated", 3), Column("Treated", 3)],
        [[name, *row] for name, price in prices for row in _price_rows(price)],
        "Both are measured on the frames that the two have in common, so a figure can differ a little from "
        "that under Quality. A low likeness is no flaw: a noisy engine moves differently for any change in "
        "its audio.",
    )
    ratios = [f"{name} (×)" for name in ("Motion", "Expressiveness", "Brief events", "Jitter")]
    yield Table(
        "remedy_parts",
        "The price, part by part",
        ["Source", "Part", *ratios, share("Frames out of range"), "Flaws"],
        [
            [
                *(name, part.part, part.motion_kept, part.expressiveness_kept, part.events_kept, part.jitter),
                *(part.outside_range, joined(FLAWS[flaw] for flaw in part.flaws) or "none"),
            ]
            for name, price in prices
            for part in price.parts
        ],
        "Each ratio is the treated figure over the untreated one, and a dash means that the untreated part "
        "has none. A low ratio is no flaw where the treatment only brings one group to the level of another.",
    )


def methods(result: AuditResult) -> Iterator[str]:
    for each in result.remedies:
        yield f"For {each.source}, we used {_name(each.treatment)}. {description(each)}"
        if each.own_pitch:
            yield "For want of labels, we tested whether speakers with a high pitch are told from the others."
    if any(each.gains for each in result.remedies):
        yield "Treated and untreated motion were compared on the same speech, paired by speaker."


def results(result: AuditResult) -> Iterator[str]:
    for each in result.remedies:
        yield f"{claim(each)} {evidence(result, each)}".strip()


def _name(treatment: Treatment) -> str:
    return "the neutral voice" if treatment.name == VOICE else f"the treatment “{treatment.name}”"


def _subject(question: str) -> str:
    return {SWAP: "the swapped voice", PITCH: "the speaker's pitch"}.get(question, question)


def _points(gain: Gain) -> Estimate:
    low, high = gain.change.interval or (-1, 1)
    return Estimate(value=100 * gain.change.value, interval=(100 * low, 100 * high))


def _test(gain: Gain) -> str:
    test = f"{gain.question}, as {gain.identity}" if gain.identity else gain.question
    return test if gain.counts else f"{test} (does not count)"


def _change(gain: Gain) -> str:
    before, after = (percent(each, 1) for each in gain.accuracies)
    points, interval = CHANGE.parts(_points(gain))
    whose = f", as {gain.identity}," if gain.identity else ""
    return (
        f"The accuracy for {_subject(gain.question)}{whose} goes from {before} ({gain.verdicts[0]}) to "
        f"{after} ({gain.verdicts[1]}), a change of {points} points (95% interval {interval})."
    )


def _limits(result: AuditResult, remedy: Remedy) -> Iterator[str]:
    if _judged_anew(result, remedy):
        other = "speech or identities" if any(each.identities for each in result.sources) else "speech"
        yield f"The untreated figure differs from that of its own verdict, which rests on other {other} too."
    if remedy.treatment.revoices:
        yield BY_CONSTRUCTION
    if not result.labelled:
        yield "Whether a group can still be read takes an audit of labelled speakers."


def _judged_anew(result: AuditResult, remedy: Remedy) -> bool:
    """Whether the report also shows the original, with another accuracy for the same test."""
    own = {}
    for source in (each for each in result.sources if each.name == remedy.original):
        own = {each.attribute: each.leakage.balanced_accuracy for each in source.attributes}
        own[SWAP] = source.swap.balanced_accuracy if source.swap else None
    return any(own.get(gain.question) not in (None, gain.accuracies[0]) for gain in remedy.gains)


def _lips_unread(price: Price | None) -> bool:
    return price is not None and not price.lip_reading and any(each.part == "mouth" for each in price.parts)


def _flaws(price: Price) -> str:
    return joined(
        f"{FLAWS[flaw]} ({', '.join(parts)})" if (parts := price.parts_with(flaw)) else FLAWS[flaw]
        for flaw in price.flaws
    )


def _price(price: Price | None) -> Iterator[str]:
    """Each figure before and after. A share of what is kept would pass 100% wherever one rises."""
    if price is None:
        return
    pairs = [(name, pair) for name, pair in _pairs(price).items() if pair]
    changes = [f"{name} from {number(old.value, 3)} to {number(new.value, 3)}" for name, (old, new) in pairs]
    yield f"The treatment takes {joined(changes)}."
    if not price.lip_reading:
        yield "Lip reading was not measured."


def _pairs(price: Price) -> dict[str, tuple[Estimate, Estimate] | None]:
    return {
        "lip reading": price.lip_reading,
        "lip closures": price.closures,
        "the fit to speech": price.speech_fit,
        "the amount of motion": price.motion,
    }


def _price_rows(price: Price) -> Iterator[list[Cell]]:
    for name, pair in _pairs(price).items():
        if pair:
            yield [name.removeprefix("the ").capitalize(), *pair]
    if price.bone_error:
        yield ["Error in the bones' lengths", *price.bone_error]
    yield ["Likeness to the untreated motion", None, price.likeness]
