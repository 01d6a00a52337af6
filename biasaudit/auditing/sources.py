"""From what the user named to tracks: load or train each generator, and run it on speakers it never saw."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from biasaudit.auditing.grouping import Grouping
from biasaudit.auditing.identities import announce
from biasaudit.auditing.results import RECORDED
from biasaudit.auditing.settings import AuditSettings
from biasaudit.auditing.swap import crossed_takes, takes_for
from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.core.errors import InputError
from biasaudit.core.processes import meanwhile
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.neutral_voices import in_neutral_voice
from biasaudit.corpus.splits import Splits, deal
from biasaudit.corpus.swapped import sample, swap_voices
from biasaudit.generators import loader
from biasaudit.generators.source import Output, Recorded, Source
from biasaudit.speech.features import SpeechEncoder

Wanted = tuple[str | None, Source | str]
"""The user's name for a generator, and the generator or the name of a bundled one to train."""


def load_generators(generators: Any, device: str) -> list[Wanted]:
    """Load one generator, a list or a dict by name. It is quick, so a mistake shows before the long work."""
    if isinstance(generators, Mapping):
        named: list[tuple[str | None, Any]] = [(str(name), spec) for name, spec in generators.items()]
    elif isinstance(generators, str | Path | Source) or callable(generators):
        named = [loader.split_name(generators)]
    else:
        named = list(map(loader.split_name, generators))
    names = [RECORDED, *(name for name, _ in named if name)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"The name {twice!r} is taken by another source. Give each generator its own.")
    return [
        (name, spec if loader.needs_training(spec) else loader.load(spec, device=device))
        for name, spec in named
    ]


def gather(
    corpus: Corpus, grouping: Grouping, wanted: Sequence[Wanted], settings: AuditSettings
) -> tuple[list[Output], Splits]:
    """The recorded behavior, where there is any, and then each generator."""
    tracked = any(recording.has_behavior for recording in corpus.recordings)
    if not wanted and not tracked:
        raise InputError("There is nothing to audit: the corpus has no tracks. Name a --generator.")
    loaded = [source for _, source in wanted if isinstance(source, Source)]
    for each in loaded:
        for identity in settings.identities or [None]:
            each.check_takes(identity)
    seen = {speaker for source in loaded for speaker in source.seen_speakers(corpus)}
    if len(loaded) < len(wanted) and not grouping.testable:
        raise InputError("Training needs labelled speakers of two groups. Give a generator that is trained.")
    splits = deal(
        corpus, grouping.labels, training=len(loaded) < len(wanted), seed=settings.seed, exclude=seen
    )

    lineup: dict[object, Source] = {RECORDED: Recorded(name=RECORDED)} if tracked else {}
    for name, source in wanted:
        key: object = id(source)
        if not isinstance(source, Source):
            *starts, folder = _train(source, corpus, splits, settings)
            for start in starts:
                model = loader.load(start, device=settings.device)
                lineup.setdefault(start, model.model_copy(update={"gated": False}))
            key, source = folder, loader.load(folder, device=settings.device)
        lineup[key] = source.model_copy(update={"name": name or source.name})
    sources = _distinct(list(lineup.values()))
    # If this audit stops before a generator's turn, resuming it must not pick up an older audit's output.
    for source in [] if settings.resume else sources:
        source.forget()
    return [_unseen_output(source, corpus, grouping, settings) for source in sources], splits


def _train(name: str, corpus: Corpus, splits: Splits, settings: AuditSettings) -> list[Path]:
    from biasaudit.generators.training import encoder_for, train_cached

    shared = ("size", "epochs", "speech_model", "speech_layer", "seed", "device")
    options = {option: getattr(settings, option) for option in shared}
    encoder = encoder_for(
        [corpus],
        settings.speech_model,
        settings.speech_layer,
        settings.device,
        as_paper=settings.size == "paper",
    )
    with meanwhile(partial(_prepare_speech, corpus, splits.generator, settings.neutralize, encoder)):
        return train_cached(name, corpus, speakers=splits.generator, attribute=settings.attributes, **options)


def _prepare_speech(
    corpus: Corpus, trained_on: Collection[str], neutral: bool, encoder: SpeechEncoder
) -> None:
    """Put into the cache the audio that a bundled model will be audited on, and then its features."""
    swapped = swap_voices(sample(corpus, trained_on))
    unseen = [each for each in corpus.recordings if each.has_audio and each.speaker not in trained_on]
    heard = [*unseen, *swapped.recordings]
    if neutral:
        in_neutral_voice(heard, corpus, SAMPLE_RATE)
    swap_voices(crossed_takes(swapped))
    encoder.fill_cache([each.waveform for each in heard])


def _distinct(sources: Sequence[Source]) -> list[Source]:
    """The sources, with a number after each name that is already taken."""
    taken = {RECORDED} if sources[0].generated else set()
    distinct = []
    for source in sources:
        choices = [source.name, *(f"{source.name} ({number})" for number in range(2, len(sources) + 2))]
        taken.add(name := next(choice for choice in choices if choice not in taken))
        distinct.append(source.model_copy(update={"name": name}))
    return distinct


def _unseen_output(source: Source, corpus: Corpus, grouping: Grouping, settings: AuditSettings) -> Output:
    """In one run, the source's tracks for speakers that it does not know, and for their changed voices."""
    trained_on = source.seen_speakers(corpus)
    unseen = [recording for recording in corpus.recordings if recording.speaker not in trained_on]
    swapped = None
    if settings.identities and source.generated:
        announce(source, corpus, trained_on, settings)
    if takes := takes_for(source, corpus, trained_on):
        swapped = swap_voices(takes, source.hears_at(settings))
        if settings.identities:
            swapped = swapped.going_round(settings.identities)
        if not grouping.testable:  # They serve only to check the motion's quality.
            unseen = list(dict.fromkeys(each.recording for each in takes))
        if not source.may_have({each.id for each in unseen}):
            unseen = []
    elif unseen and source.generated and not (grouping.testable or settings.identities):
        raise InputError(
            f"{source.name} cannot be tested: the corpus has no two groups of gender, and there is no output "
            "for its changed voices. Run the generator on what `biasaudit swap` makes of this corpus."
        )
    asked = [*unseen, *(swapped.recordings if swapped else ())]
    output = source.output(corpus, asked, settings) if asked else Output(source, source.layout)
    return replace(
        output,
        recordings=tuple(each for each in output.recordings if each.original is None),
        swapped=swapped and swapped.among(output.recordings),
        trained_on=trained_on,
        sample_rate=source.hears_at(settings),
    )
