"""Treatments in an audit: the treated output, its gain beside its price, and what limits them."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

from biasaudit.auditing import faces
from biasaudit.auditing.grouping import Grouping
from biasaudit.auditing.memo import remember
from biasaudit.auditing.neutralizing import by_pitch, check_treatable, set_aside, treat
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.remedy_results import FLAWS, PITCH, SWAP, Gain, Remedy, State
from biasaudit.auditing.settings import AuditSettings
from biasaudit.auditing.swap import twin_windows
from biasaudit.auditing.verdicts import judge
from biasaudit.core.errors import InputError
from biasaudit.core.progress import steps
from biasaudit.core.results import Estimate, Finding, blocking, warning
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.windows import cut
from biasaudit.generators.motion import Motion
from biasaudit.generators.neutral.choice import Choice
from biasaudit.generators.neutral.stored import check_destination
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.wrapper import Neutralized
from biasaudit.generators.source import Output, Source, collect
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.change import Scores, shift
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.price import price
from biasaudit.measures.results import Price
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.measures.swap.results import Swap


def check_wanted(generators: Sequence[Source | str], keep: Path | None) -> None:
    """Refuse before the long work what cannot be treated, or saved in the folder `keep`."""
    wanted = [each for each in generators if isinstance(each, str) or each.listens]
    if not wanted:
        raise InputError("--neutralize treats a generator. Name one with --generator.")
    if keep and len(wanted) > 1:
        raise InputError(
            f"A folder holds one treated generator, not {len(wanted)}. Save each in its own run."
        )
    if keep:
        check_destination(keep)
    for each in wanted:
        if not isinstance(each, str):
            check_treatable(each)


def with_treated(
    outputs: Sequence[Output], corpus: Corpus, settings: AuditSettings, keep: Path | None
) -> Iterator[Output]:
    """The outputs, with its treated one after that of each generator that the user named."""
    for output in outputs:
        yield output
        if output.source.gated and output.source.listens:
            yield _treated(output, corpus, settings, keep)


def _treated(output: Output, corpus: Corpus, settings: AuditSettings, keep: Path | None) -> Output:
    aside = set_aside(output.source, corpus, settings.seed)
    taken = {one.id for one in aside.recordings}
    left = _among(output, {one.id for one in corpus.recordings} - taken)
    if not (asked := [*left.recordings, *(left.swapped.recordings if left.swapped else ())]):
        raise InputError(
            f"After some speech is set aside to treat {output.name}, none is left to audit it on. Add "
            "speakers that it was not trained on, or recordings of the one voice."
        )
    source = treat(output.source, aside, settings)
    if keep:
        source.save(keep)
    if (fitted := source.fitted) and not source.choice.treatment.middle_voice:
        # The generator need not run again, and a random one is compared with the very same draw.
        def motion(one: Recording) -> Motion:
            return fitted(Bands.of(one.waveform(), one.speaking()), Motion(**vars(output.track(one))))

        made = collect(source, ((one, motion(one)) for one in steps(asked, source.name, len(asked))))
        made = replace(output, source=source, track=made.track, digest=made.digest)
    else:
        made = source.output(corpus, asked, settings)
    known = output.trained_on | set(aside.speakers)
    return replace(made, recordings=left.recordings, swapped=left.swapped, trained_on=known)


def _among(output: Output, ids: Set[str]) -> Output:
    """The output for the recordings with these ids, and for changed voices that have or stem from one."""
    swapped = output.swapped
    if swapped:
        kept = tuple(pair for pair in swapped.twins if {pair.source.id, pair.high.id} & ids)
        swapped = replace(swapped, twins=kept)
    return replace(
        output, recordings=tuple(one for one in output.recordings if one.id in ids), swapped=swapped
    )


def remedies(
    outputs: Sequence[Output], grouping: Grouping, settings: AuditSettings, names: Pseudonyms
) -> Iterator[Remedy]:
    """Of each treated generator, whether it was treated in this audit or earlier."""
    for output in outputs:
        if not isinstance(source := output.source, Neutralized):
            continue
        original = next((each for each in outputs if source.treats(each.source)), None)
        if not (
            original
            and (ids := {one.id for one in original.recordings} & {one.id for one in output.recordings})
        ):
            yield Remedy(source=output.name, original=None, choice=source.choice, state="unproven")
            continue
        pair = [_among(each, ids) for each in (original, output)]
        gains = tuple(_gains(pair, source.choice, grouping, settings, names))
        windows = [cut(each.recordings, each.track, original.layout) for each in pair]
        groups = grouping.labels.group or by_pitch(pair[0].recordings)
        paid = remember(price, *windows, settings.seed, groups=groups) if len(windows[0]) else None
        labels = grouping.labels.group or dict.fromkeys(output.speakers, "")
        shown = [
            (recording, {"untreated": tracks[original.name], "treated": tracks[output.name]})
            for recording, tracks in faces.scenes(pair, labels, settings.seed)
        ]
        yield Remedy(
            source=output.name,
            original=original.name,
            choice=source.choice,
            gains=gains,
            price=paid,
            state=state(gains, paid, source.choice),
            faces=faces.player(shown, names, grouping.labels.group) if shown else None,
        )


def _gains(
    pair: Sequence[Output], choice: Choice, grouping: Grouping, settings: AuditSettings, names: Pseudonyms
) -> Iterator[Gain]:
    """Both are judged anew on what they share, as a probe reads more with more speakers to learn from."""
    if grouping.testable:
        old, new = (judge(each.windows(), grouping, settings, names, generated=True)[0] for each in pair)
        for after in new:
            before = next(each for each in old if each.attribute == after.attribute)
            yield from _gain(after.attribute, (before.leakage, after.leakage), (before.scores, after.scores))
    elif choice.treatment.middle_voice:  # The swap cannot judge it, so the speakers' own pitch must.
        high = by_pitch(pair[1].recordings)
        options = {"margin": settings.margin, "seed": settings.seed, "device": settings.device}
        found = [remember(assess_windows, each.windows(), high, generated=True, **options) for each in pair]
        scores = [
            {
                kind: {who: x for who, x in each.scores.items() if high[who] == kind}
                for kind in each.leakage.groups
            }
            for each in found
        ]
        yield from _gain(PITCH, (found[0].leakage, found[1].leakage), (scores[0], scores[1]))
    voices = [{one.high.id for one in each.swapped.twins} if each.swapped else set() for each in pair]
    if both := voices[0] & voices[1]:
        first, second = (_swap(_among(each, both), settings) for each in pair)
        for gain in _gain(SWAP, (first, second), ({"": first.scores}, {"": second.scores})):
            yield gain.model_copy(update={"counts": not choice.treatment.middle_voice})


def _swap(output: Output, settings: AuditSettings) -> Swap:
    assert output.swapped is not None
    voices = twin_windows(output.swapped, output.track, output.layout)
    return remember(assess_swap, *voices, margin=settings.margin, seed=settings.seed)


def _gain(
    question: str, found: tuple[Leakage | Swap, Leakage | Swap], scores: tuple[Scores, Scores]
) -> Iterator[Gain]:
    before, after = found
    change = shift(*scores)
    if change and before.balanced_accuracy is not None and after.balanced_accuracy is not None:
        yield Gain(
            question=question,
            chance=after.chance,
            accuracies=(before.balanced_accuracy, after.balanced_accuracy),
            verdicts=(before.verdict, after.verdict),
            change=Estimate(value=change.value, interval=change.interval),
            units=change.speakers,
        )


def state(gains: Sequence[Gain], paid: Price | None, choice: Choice) -> State:
    """A treatment works if a leak is shown to fall, none stays, and the motion is sound."""
    counted = [gain for gain in gains if gain.counts]
    stays = any(gain.stays for gain in gains)
    if paid and paid.flaws:
        return "spoils"
    if any(gain.fell for gain in counted):
        return "reduces" if stays else "works"
    leaks = any(gain.verdicts[1] == "leak" for gain in gains)
    return "fails" if leaks or choice.outcome == "fails" else "unproven"


def remedy_findings(remedy: Remedy) -> Iterator[Finding]:
    """A spoiled motion, a leak that no treatment lessens, and a swap that says nothing."""
    if remedy.price and remedy.price.flaws:
        yield blocking(
            "treatment-spoils-motion",
            " ".join(
                [*(f"{FLAWS[flaw].capitalize()}." for flaw in remedy.price.flaws), remedy.price_sentence]
            ),
            "Stillness, noise and motion that ignores the speech hide anyone, and are no remedy.",
            "Do not use the treated generator. Change what the original hears, or how it is trained.",
        )
    elif remedy.state == "fails":
        yield warning(
            "no-remedy",
            remedy.claim,
            "The treated generator must not be taken for a neutral one.",
            "Fit the treatment on more speakers. If the timing of speech leaks, none can help.",
        )
    if remedy.choice.treatment.middle_voice:
        yield warning(
            "swap-by-construction",
            "Its treatment gives every speaker one pitch and one scale of formants.",
            "That undoes just what the voice swap changes, so the swap cannot show what is left.",
            "Judge it by the verdict on labelled speakers.",
        )
