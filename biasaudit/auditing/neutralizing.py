"""Put a treatment around a generator. One that changes the motion is fitted on speakers set aside."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core import cache
from biasaudit.core.errors import InputError, listing
from biasaudit.core.progress import log, steps, watched
from biasaudit.corpus.corpus import Corpus, in_order
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.signatures import recording_signatures
from biasaudit.corpus.swapped import sample
from biasaudit.generators import loader
from biasaudit.generators.generator import Caller, Generator
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.stored import check_destination
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import VOICE, Treatment, treatment_named
from biasaudit.generators.neutral.wrapper import Neutralized, load_treated, treated
from biasaudit.generators.source import RunOptions, Source
from biasaudit.speech.audio import read_audio

MOST_ASIDE, ENOUGH = 64, 12
"""Speakers."""
SECONDS_EACH, MOST_SECONDS = 25, 720
"""Of the speech that a treatment is fitted on."""


@watched()
def neutralize(
    generator: Any,
    corpus: Corpus | str | Path | None = None,
    *,
    treatment: str | None = None,
    speakers: Collection[str] | None = None,
    live: bool = False,
    **options: Any,
) -> Neutralized:
    """Treat a generator so that its motion tells less about the speaker's voice.

    Args:
        generator: Anything that `audit` takes and that can animate audio.
        corpus: Voices to fit on, as a `Corpus`, a manifest or a folder of audio. It needs no labels.
        treatment: "voice", which is fitted on nothing, "evening" or "student". The default is "voice", and
            with `live` it is "evening".
        speakers: Those to fit on. By default a third, so that the others are left for an audit.
        live: Whether a fitted treatment is to `stream`.
        options: `seed`, `device`, `speech_model`, `speech_layer`, `timeout`, `layout` and `fps`.

    Returns:
        The treated generator. `audit` tells what the treatment gains and what it costs.
    """
    run, chosen = RunOptions(**options), treatment_named(treatment or ("evening" if live else VOICE))
    source = check_treatable(loader.load(generator, device=run.device))
    if chosen.name == VOICE:
        if live:
            raise InputError(
                "To stream the neutral voice, put a biasaudit.NeutralVoiceStream before the generator."
            )
        return treated(source, chosen, run)
    if corpus is None:
        raise InputError(f"The treatment {chosen.name} is fitted on speech. Give a corpus.")
    if not isinstance(corpus, Corpus):
        corpus = read_manifest(Path(corpus), attributes=(), need_labels=False)
    if unknown := sorted(set(speakers or ()) - set(corpus.speakers)):
        raise InputError(f"The corpus has no speaker {listing(unknown)}. Spell the ids as it does.")
    aside = corpus.of(speakers) if speakers else set_aside(source, corpus, run.seed)
    return fit(source, chosen.model_copy(update={"live": live}), aside, run)


def treat_for_export(
    generator: str,
    name: str | None,
    corpus: Path | None,
    audio: Path | None,
    options: RunOptions,
    keep: Path | None,
    identity: Identity | None = None,
) -> Neutralized:
    """For `generate`. A fitted treatment learns from the corpus, or without one from the audio itself."""
    treatment = treatment_named(name or VOICE)
    if keep:
        check_destination(keep)
    source = check_treatable(loader.load(generator, device=options.device))
    if treatment.name == VOICE:
        found = treated(source, treatment, options)
    else:
        if corpus:
            voices = read_manifest(corpus, attributes=(), need_labels=False)
        else:
            assert audio is not None
            voices = Corpus.from_arrays(speakers=[audio.stem], labels={}, waveforms=[read_audio(audio)])
        voices = voices.with_identity(identity) if identity else voices
        found = fit(source, treatment, set_aside(source, voices, options.seed), options)
    if keep:
        found.save(keep)
    return found


def load_neutralized(folder: str | Path, generator: Any = None, *, device: str = "auto") -> Neutralized:
    """A saved treated generator. Give its original if the folder was saved elsewhere, or names none."""
    given = None if generator is None else loader.load(generator, device=device)
    return load_treated(Path(folder), lambda spec: loader.load(spec, device=device), given)


def check_treatable(source: Source) -> Generator:
    """Refuse a source that no treatment can be put around."""
    if isinstance(source, Neutralized):
        raise InputError(f"{source.name} is treated already. Neutralize its original, or audit it as it is.")
    if not isinstance(source, Generator):
        raise InputError(
            f"{source.name} holds finished tracks, and a treatment has to run the generator. Give the "
            "function that made them, or its program as command:PROGRAM ARGS."
        )
    return source


def set_aside(source: Source, corpus: Corpus, seed: int) -> Corpus:
    """The speakers who could not be audited anyway, and if they are few, others up to a third of all.

    Of a single voice, a third of the recordings is set aside.
    """
    audible = [one for one in corpus.recordings if one.has_audio]
    voiced = {one.speaker: one.split for one in audible}
    if len(voiced) == 1:
        audible.sort(key=lambda one: cache.digest(seed, one.id))
        return replace(corpus, recordings=in_order(audible[: max(len(audible) // 3, 1)]))
    seen = source.seen_speakers(corpus)
    swapped = {take.recording.speaker for take in sample(corpus, seen)} if voiced else set()
    free = {speaker for speaker, split in voiced.items() if speaker in seen or split == "generator"}

    def turn(speaker: str) -> tuple[object, ...]:
        return speaker not in free, voiced[speaker] == "test", speaker in swapped, cache.digest(seed, speaker)

    count = len(free) if len(free) >= ENOUGH else max(len(free), len(voiced) // 3, 1)
    return corpus.of(sorted(voiced, key=turn)[: min(count, MOST_ASIDE)])


def fit(generator: Generator, treatment: Treatment, aside: Corpus, options: RunOptions) -> Neutralized:
    """The generator with the treatment, fitted to its motion for some speech of the speakers set aside."""
    if not any(one.has_audio and one.speaking().any() for one in aside.recordings):
        raise InputError("A treatment is fitted on speech, and the speakers set aside have none. Add audio.")
    log.info("Fitting %s to %s. Speakers set aside: %d", treatment.name, generator.name, len(aside.speakers))
    seconds = np.clip(SECONDS_EACH * len(aside.speakers), 10 * SECONDS_EACH, MOST_SECONDS)
    recordings = in_order({take.recording for take in sample(aside, total=seconds)})
    caller = Caller(generator, options, aside.default_speech_model)
    motions = list(steps(caller.recordings(recordings), generator.name, len(recordings)))
    if any(motion.vertices is not None for motion in motions):
        raise InputError(f"{generator.name} gives meshes, which {treatment.name} cannot treat. Use voice.")
    fitted = Fitted.fit(treatment, [Bands.of(one.waveform(), one.speaking()) for one in recordings], motions)
    if caller.used_features:
        options = replace(options, speech_model=caller.encoder.model, speech_layer=caller.encoder.layer)
    speakers, signatures = {one.speaker for one in recordings}, recording_signatures(recordings)
    return treated(
        generator, treatment, options, speakers, signatures, fitted=fitted, fitted_speakers=len(speakers)
    )
