"""What a source's verdict does not cover: output that is absent, and fields that no probe sees."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set

from biasaudit.core.clock import FPS
from biasaudit.core.errors import listing
from biasaudit.core.results import Finding, blocking, warning
from biasaudit.corpus.corpus import Corpus, Labels, Recording
from biasaudit.generators.generator import Generator
from biasaudit.generators.source import Output, RunOptions
from biasaudit.motion.left_out import NOT_OPENFACE

LARGEST_GAP = 0.1
"""A generated track may lack data in this share of its frames, or for a second."""


def unread(output: Output) -> Sequence[str]:
    """The fields that may well be behavior, and that no probe sees."""
    if output.source.generated:
        return output.unaudited
    return [name for name, why in output.left_out.items() if why == NOT_OPENFACE]


def unaudited_fields(output: Output) -> Iterator[Finding]:
    """What a source may vary and no probe sees."""
    if (names := unread(output)) and not output.source.generated:
        yield warning(
            "columns-not-audited",
            f"Columns beside OpenFace's that were not audited: {listing(names)}.",
            "A leak there would not show, so the recordings cannot pass.",
            "Name them in a layout file, to have them audited or to leave them out.",
        )
    elif names:
        yield blocking(
            "columns-not-audited",
            f"Output that varies and was not audited: {listing(output.unaudited)}.",
            "A leak there would not show, so the generator cannot pass.",
            "Put it in one file for each recording, with a number or a declared category in every "
            "frame. Remove it if it does not drive the agent.",
        )
    if output.unaudited and not output.source.generated:
        yield warning(
            "channels-left-out",
            f"Some tracks lack {listing(output.unaudited)}, so no track was probed there.",
            "A leak in these channels would not show.",
            "Extract those tracks again, or empty their cells in the manifest.",
        )


def coverage_findings(output: Output, corpus: Corpus, attributes: Sequence[Labels]) -> Iterator[Finding]:
    """Labelled recordings that the generator left out."""
    labelled = {speaker for labels in attributes for speaker in labels.group} - output.trained_on
    due = [each for each in _due(output, corpus) if each.speaker in labelled]
    covered = {each.id for each in output.recordings if has_data(output, each)}
    if absent := [each for each in due if each.id not in covered]:
        group = attributes[0].group
        everyone, concerned = (
            Counter(group.get(speaker, "other") for speaker in {each.speaker for each in recordings})
            for recordings in (due, absent)
        )
        sizes = [f"{name} ({concerned[name]} of {everyone[name]} speakers)" for name in sorted(concerned)]
        yield blocking(
            "output-missing",
            f"{len(absent)} of {len(due)} recordings lack output, or much of it: {listing(sizes)}.",
            "The leak may lie in just what is missing.",
            "Supply whole tracks for them. Declare speakers that it was trained on as trained_on.",
        )


def rate_findings(output: Output, options: RunOptions) -> Iterator[Finding]:
    """Audio that was stored at a higher sample rate than the generator heard it at."""
    source, heard = output.source, list(output.recordings) if isinstance(output.source, Generator) else []
    heard += [pair.source for pair in output.swapped.twins] if output.swapped else []
    stored, given = max((each.sample_rate for each in heard), default=0), source.hears_at(options)
    if not source.listens or stored <= given:
        return
    step = f"If it gets such audio in use, audit it again with --sample-rate {stored}."
    if not isinstance(source, Generator):
        step = f"If it gets such audio in use, run `biasaudit swap` again with --sample-rate {stored}."
    elif source.sample_rate:
        step = "Nothing, if it gets this rate in use, as it declares."
    yield warning(
        "audio-downsampled",
        f"The corpus has audio at up to {stored:,} Hz, and the generator got it at {given:,} Hz.",
        "A generator can move differently when it hears a wider band. The verdicts hold for this rate.",
        step,
    )


def training_findings(output: Output, judged: Set[str], corpus: Corpus) -> Iterator[Finding]:
    """Test speakers that a generator was trained on, and `judged` ones that it may have been."""
    splits = {(each.speaker, each.split) for each in corpus.recordings}
    left = output.speakers or output.swapped
    if (marked := sum((who, "test") in splits for who in output.trained_on)) or not left:
        seen = f"It was trained on {marked} of the speakers that the manifest marks as test."
        yield blocking(
            "test-speakers-seen",
            seen if left else "It was trained on every speaker that it could be judged on.",
            "A generator can behave differently on voices that it knows. They were left out of its "
            "verdict, so the test is not the one that the corpus was meant to give.",
            "Train without the test speakers, or audit on other speakers. If the ids are alike by "
            "accident, rename them in the manifest.",
        )
    undeclared = not (output.source.bundled or output.trained_on)
    if undeclared and (marked := sum((who, "generator") in splits for who in judged)):
        yield warning(
            "training-speakers-undeclared",
            f"It was judged on {marked} speakers that the manifest marks as generator.",
            "If it was trained on them, the verdict is partly about voices that it knows.",
            "Declare them as trained_on, on the generator or in the folder's source.json.",
        )


def _due(output: Output, corpus: Corpus) -> list[Recording]:
    """All recordings, but those without audio, or of a training split, if the generator has none such."""

    def kinds(each: Recording) -> set[str | None]:
        return {split.get(each.speaker), "mute" if voiced and not each.has_audio else None}

    split = {each.speaker: each.split for each in corpus.recordings if each.split}
    voiced = any(each.has_audio for each in output.recordings)
    spared = {"mute", "generator", "classifier"}.difference(*map(kinds, output.recordings))
    return [each for each in corpus.recordings if not kinds(each) & spared]


def has_data(output: Output, recording: Recording) -> bool:
    valid = output.track(recording).valid
    return bool(valid.any() and (~valid).sum() <= max(LARGEST_GAP * len(valid), FPS))
