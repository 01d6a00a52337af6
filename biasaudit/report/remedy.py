"""A treatment's tables, and its words on the page and in a paper."""

from collections.abc import Iterator

from biasaudit.auditing.remedy_results import PITCH, SWAP, Gain, Remedy
from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.generators.neutral.choice import CHANCE, Readings, Trial
from biasaudit.generators.neutral.treatments import Treatment
from biasaudit.measures.results import LEAST_KEPT
from biasaudit.report.leakage_tables import reading
from biasaudit.report.tables import Cell, Column, Table, share
from biasaudit.report.wording import counted, joined, number, percent

HINTS = {
    "works": "works",
    "reduces": "lessens the leak",
    "fails": "none works",
    "spoils": "spoils the motion",
    "unproven": "no gain shown",
}
CHANGE = Column("Change (points)", 1)


def description(treatment: Treatment) -> str:
    """What is done to the generator, in whole sentences."""
    parts = []
    if treatment.middle_voice:
        parts.append("The generator hears every speaker at one pitch and one scale of formants.")
    if treatment.student:
        cues = (
            "timing, loudness and rough spectrum, less the speaker's own mean"
            if treatment.spectrum
            else "timing and loudness"
        )
        role = (
            "takes its place"
            if treatment.student == 1
            else f"makes up {percent(treatment.student)} of the motion"
        )
        parts.append(f"A linear student, which imitates the generator from the speech's {cues}, {role}.")
    if treatment.student is not None:
        alike = "over the last four seconds" if treatment.live else "and dynamics in every recording"
        parts.append(f"Each channel is given the same distribution {alike}.")
    return " ".join(parts)


def hint(result: AuditResult) -> str:
    return ", ".join(f"{HINTS[each.state]} for {each.original or each.source}" for each in result.remedies)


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
    yield Table(
        "remedy_gain",
        "The gain",
        [
            "Source",
            "Test",
            share("Untreated"),
            share("Treated"),
            CHANGE,
            Column("Verdict", kind="verdict"),
            "Tested on",
        ],
        [
            [each.source, _test(gain), *gain.accuracies, _points(gain), gain.verdicts[1], gain.units]
            for each in result.remedies
            for gain in each.gains
        ],
        "The best probe's accuracy on the speakers that the treatment never saw, or with one voice on the "
        "utterances. The change has a paired 95% interval. The verdict is on the treated motion.",
    )
    yield Table(
        "remedy_price",
        "The price",
        ["Source", "Measure", "Untreated", "Treated", share("Kept", 0)],
        [[each.source, *row] for each in result.remedies for row in _price_rows(each)],
        "Jitter is the mean acceleration, and likeness the correlation with the untreated motion within "
        f"windows. A treatment is no remedy if a part keeps under {percent(LEAST_KEPT)} of its motion.",
    )
    measures: list[str | Column] = [
        share("Own pitch"),
        share("Voice swap"),
        "Likeness",
        share("Motion", 0),
        share("Fit", 0),
    ]
    yield Table(
        "remedy_trials",
        "Every treatment that was tried",
        ["Source", "Treatment", *measures, "Outcome"],
        [[each.source, *row] for each in result.remedies for row in _trial_rows(each)],
        "On the speakers set aside, without labels: how often a high voice is told from a low one, among "
        "their own voices as parted by pitch, and in the swap. A dash is a test that was not needed, or "
        "could not be run. The choice was made on these figures, so they flatter it.",
    )


def methods(result: AuditResult) -> Iterator[str]:
    for each in result.remedies:
        choice = each.choice
        yield (
            f"For {each.source}, we fitted {counted(len(choice.trials), 'treatment')} on "
            f"{counted(choice.speakers, 'speaker')} set aside, and chose among them without labels, by how "
            f"well a high voice could be told from a low one and by likeness to the untreated motion. "
            f"{description(choice.treatment)}"
        )
    if any(each.gains for each in result.remedies):
        yield "Treated and untreated motion were compared on the remaining speech, paired by speaker."


def results(result: AuditResult) -> Iterator[str]:
    for each in result.remedies:
        if not each.original:
            continue
        if changes := [_change(gain) for gain in each.gains if gain.counts]:
            yield f"With the treatment of {each.original}, accuracy went {joined(changes)}."
        if each.choice.treatment.middle_voice:
            yield "The voice swap cannot judge this treatment, which undoes what the swap changes."
        yield from filter(None, [each.price_sentence])
        if each.state != "works":
            yield {
                "reduces": "The treatment lessened the leak, but did not remove it.",
                "fails": "No treatment removed the leak.",
                "spoils": "The treatment spoiled the motion, and so is no remedy.",
                "unproven": "The treatment was not shown to help.",
            }[each.state]


def _points(gain: Gain) -> Estimate:
    low, high = gain.change.interval or (-1, 1)
    return Estimate(value=100 * gain.change.value, interval=(100 * low, 100 * high))


def _test(gain: Gain) -> str:
    return gain.question + ", which cannot judge it" * (not gain.counts)


def _change(gain: Gain) -> str:
    before, after = (percent(each, 1) for each in gain.accuracies)
    where = {SWAP: "in the voice swap", PITCH: "for high against low speakers"}.get(
        gain.question, f"for {gain.question}"
    )
    points = number(100 * gain.change.value, 1)
    return f"from {before} to {after} {where} ({points} points, 95% CI {CHANGE.parts(_points(gain))[1]})"


def _price_rows(remedy: Remedy) -> Iterator[list[Cell]]:
    if price := remedy.price:
        if price.speech_fit:
            yield ["Fit to speech", *price.speech_fit, price.fit_kept]
        yield ["Amount of motion", *price.motion, price.motion_kept]
        yield ["Jitter", None, None, price.jitter]
        yield ["Likeness", None, price.likeness, None]


def _trial_rows(remedy: Remedy) -> Iterator[list[Cell]]:
    choice = remedy.choice
    yield ["none", *_accuracies(choice.untreated), None, None, None, _outcome(choice.untreated)]
    for trial in choice.trials:
        outcome = _outcome(trial) + "; kept" * (trial.treatment == choice.treatment)
        figures = (trial.likeness, trial.motion_kept, trial.fit_kept)
        yield [trial.treatment.name, *_accuracies(trial), *figures, outcome]


def _accuracies(readings: Readings) -> list[Cell]:
    return [each.accuracy if each else None for each in (readings.pitch, readings.swap)]


def _outcome(readings: Readings) -> str:
    flaws = readings.flaws if isinstance(readings, Trial) else ()
    timing = " beyond timing" * bool(readings.pitch and readings.pitch.floor > CHANCE)
    return ", ".join(["leaks" if readings.leaks else f"no leak shown{timing}", *flaws])
