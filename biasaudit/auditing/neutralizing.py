"""Fit each treatment on speakers set aside, and keep the least invasive one that works. No label is read.

Two tests stand in for the labels. One parts the speakers by their measured pitch, which follows gender
closely and brings the rest of each voice along. The other is the voice swap, which needs far fewer speakers.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.auditing.memo import remember
from biasaudit.auditing.swap import twin_windows
from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.core.errors import InputError, listing
from biasaudit.core.progress import log, steps, watched
from biasaudit.corpus.corpus import Corpus, in_order
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.recording import Recording
from biasaudit.corpus.signatures import recording_signatures
from biasaudit.corpus.swapped import sample, swap_voices
from biasaudit.corpus.windows import cut
from biasaudit.generators import loader
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.neutral.choice import NEGLIGIBLE, Reading, Readings, Trial, choose
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.stored import check_destination
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import TREATMENTS, Treatment
from biasaudit.generators.neutral.wrapper import MiddleVoiced, Neutralized, load_treated, treated
from biasaudit.generators.source import RunOptions, Source
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.price import price
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.measures.swap.results import Swap
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from biasaudit.speech.audio import read_audio
from biasaudit.speech.praat import PitchTrack
from biasaudit.speech.voice_change import MIDDLE_PITCH

MOST_ASIDE, ENOUGH = 64, 12
"""Speakers."""
SECONDS_EACH, MOST_SECONDS = 25, 720
"""Of speech in the speakers' own voices."""
PITCH_RANGE, PITCH_FRAMES = (60.0, 400.0), 100
"""In Hz, and the voiced frames that are enough for a speaker's median."""
PLAIN, AMPLE = 0.85, 100
"""A leak that reads this well, from this many windows in the speakers' own voices, needs no swap."""
CLEAR = 0.7
CLOSE = 0.7
"""A middle voice is slow, and seldom keeps more likeness than this. It is not tried where that is reached."""
SHUFFLES = 199
Tracks = Mapping[Recording, Track]


@watched()
def neutralize(
    generator: Any,
    corpus: Corpus | str | Path,
    *,
    speakers: Collection[str] | None = None,
    live: bool = False,
    **options: Any,
) -> Neutralized:
    """Treat a generator so that its motion tells less about the speaker's voice.

    Args:
        generator: Anything that `audit` takes and that can animate audio.
        corpus: Voices, as a `Corpus`, a manifest or a folder of audio. It needs no labels.
        speakers: Those to fit and choose on. By default a third, so that the others are left for an audit.
        live: Whether to try only treatments that can `stream`.
        options: `seed`, `device`, `speech_model`, `speech_layer`, `timeout`, `layout` and `fps`.

    Returns:
        The treated generator. Its `choice.outcome` is "fails" if no treatment works.
    """
    run = RunOptions(**options)
    source = loader.load(generator, device=run.device)
    if not isinstance(corpus, Corpus):
        corpus = read_manifest(Path(corpus), attributes=(), need_labels=False)
    if unknown := sorted(set(speakers or ()) - set(corpus.speakers)):
        raise InputError(f"The corpus has no speaker {listing(unknown)}. Spell the ids as it does.")
    return treat(
        source, corpus.of(speakers) if speakers else set_aside(source, corpus, run.seed), run, live=live
    )


def treat_for_export(
    generator: str, corpus: Path | None, audio: Path | None, options: RunOptions, keep: Path | None
) -> Neutralized:
    """For `generate`: fitted on the corpus, or without one on the audio itself, in three voices."""
    if keep:
        check_destination(keep)
    source = check_treatable(loader.load(generator, device=options.device))
    if corpus:
        voices = read_manifest(corpus, attributes=(), need_labels=False)
    else:
        assert audio is not None
        voices = Corpus.from_arrays(speakers=[audio.stem], labels={}, waveforms=[read_audio(audio)])
    found = treat(source, set_aside(source, voices, options.seed), options)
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


def treat(source: Source, aside: Corpus, options: RunOptions, *, live: bool = False) -> Neutralized:
    """The generator with the best treatment for these speakers."""
    generator = check_treatable(source)
    if not any(one.has_audio and one.speaking().any() for one in aside.recordings):
        raise InputError("A treatment is fitted on speech, and the speakers set aside have none. Add audio.")
    log.info("Trying treatments for %s. Speakers set aside: %d", generator.name, len(aside.speakers))
    trials = _Trials(generator, aside, options)
    wanted = [each.model_copy(update={"live": live}) for each in TREATMENTS if not each.middle_voice]
    if _mostly_rests(list(trials.tracks.values())):  # Only a student can order frames that tie.
        wanted = [each for each in wanted if each.student]
    tried = {
        each: trials.trial(each) for each in steps(wanted, "Treatments after the generator", len(wanted))
    }
    timing = next(tried[each][0] for each in wanted if each.student == 1 and not each.spectrum)
    untreated, speakers = trials.untreated.above(timing), {one.speaker for one in trials.own}
    # A middle voice passes the swap by construction, so only a clear leak in real voices can speak for it.
    judged = (
        untreated.pitch
        and untreated.pitch.shows
        and untreated.pitch.accuracy >= CLEAR
        and len(speakers) >= ENOUGH
    )
    for treatment in TREATMENTS if judged and not live else ():
        if treatment.middle_voice and not any(_is_close(trial.above(timing)) for trial, _ in tried.values()):
            tried[treatment] = trials.trial(treatment)
    choice = choose(untreated, [trial.above(timing) for trial, _ in tried.values()], len(speakers))
    (log.warning if choice.outcome == "fails" else log.info)("%s", choice.sentence)
    if trials.caller.used_features:
        encoder = trials.caller.encoder
        options = replace(options, speech_model=encoder.model, speech_layer=encoder.layer)
    signatures = recording_signatures(trials.own)
    return treated(generator, tried[choice.treatment][1], choice, options, speakers, signatures)


def _mostly_rests(tracks: Sequence[Track]) -> bool:
    """Whether a channel that moves lies at its lowest value in most frames, as a viseme does."""
    values = np.concatenate([each.values[each.valid] for each in tracks])
    resting = (values == values.min(axis=0)).mean(axis=0)
    return bool(((resting > 0.5) & (resting < 1)).any())


def _is_close(trial: Trial) -> bool:
    return not (trial.leaks or trial.flaws) and trial.likeness >= CLOSE


class _Trials:
    """The speech set aside, in its own voices and where needed in two others, and the motion made for it."""

    def __init__(self, generator: Generator, aside: Corpus, options: RunOptions) -> None:
        self.generator, self.seed = generator, options.seed
        self.caller = Caller(generator, options, aside.default_speech_model)
        seconds = SECONDS_EACH * len(aside.speakers)
        takes = sample(aside, total=np.clip(seconds, 10 * SECONDS_EACH, MOST_SECONDS))
        self.own = in_order({take.recording for take in takes})
        self._voices = by_pitch(self.own)
        self.tracks = self._run(generator, self.own)
        self.twins, pitch = None, self._by_pitch(self.tracks)
        if not (
            pitch and pitch.shows and pitch.accuracy >= PLAIN and len(self._windows(self.tracks)) >= AMPLE
        ):
            self.twins = swap_voices(sample(aside.of({one.speaker for one in self.own})))
            self.tracks |= self._run(generator, self.twins.recordings)
        self.heard = {one: Bands.of(one.waveform(), one.speaking()) for one in self.tracks}
        self.untreated = Readings(pitch=pitch, swap=self._by_swap(self.tracks))

    def trial(self, treatment: Treatment) -> tuple[Trial, Fitted]:
        tracks = self.tracks
        if treatment.middle_voice:
            tracks = self._run(MiddleVoiced.around(self.generator), self.own)
        fitted = Fitted.fit(treatment, [self.heard[one] for one in tracks], list(tracks.values()))
        tracks = {one: fitted(self.heard[one], track) for one, track in tracks.items()}
        paid = remember(price, self._windows(self.tracks), self._windows(tracks), self.seed)
        trial = Trial(
            treatment=treatment,
            pitch=self._by_pitch(tracks),
            swap=None if treatment.middle_voice else self._by_swap(tracks),
            likeness=paid.likeness.value,
            motion_kept=paid.motion_kept,
            fit_kept=paid.fit_kept,
            flaws=paid.flaws,
        )
        return trial, fitted

    def _run(self, generator: Generator, recordings: Sequence[Recording]) -> dict[Recording, Track]:
        # In the order of their ids, a generator with state cannot tell which voice comes next.
        shuffled = sorted(recordings, key=lambda one: cache.digest(one.id))
        motions = generator.animate(map(Utterance.of, shuffled), self.caller)
        made = dict(zip(shuffled, steps(motions, generator.name, len(shuffled)), strict=True))
        return {one: made[one] for one in recordings}

    def _windows(self, tracks: Tracks) -> Windows:
        return cut(self.own, tracks.__getitem__, tracks[self.own[0]].layout)

    def _by_pitch(self, tracks: Tracks) -> Reading | None:
        settings = {"margin": NEGLIGIBLE, "seed": self.seed, "network": False, "shuffles": SHUFFLES}
        return _reading(remember(assess_windows, self._windows(tracks), self._voices, **settings).leakage)

    def _by_swap(self, tracks: Tracks) -> Reading | None:
        if not (self.twins and self.twins.twins):
            return None
        voices = twin_windows(self.twins, tracks.__getitem__, tracks[self.own[0]].layout)
        return _reading(remember(assess_swap, *voices, margin=NEGLIGIBLE, seed=self.seed))


def by_pitch(recordings: Sequence[Recording]) -> dict[str, str]:
    """Whether each speaker's median pitch is "high" or "low". One who has no pitch is absent."""
    pitches: dict[str, list[float]] = {}
    for one in recordings:
        own = pitches.setdefault(one.speaker, [])
        if len(own) < PITCH_FRAMES and (speaking := one.speaking()).sum() >= FPS // 2:
            sound = one.waveform()[speaking.argmax() * SAMPLES_PER_FRAME :][: SECONDS_EACH * SAMPLE_RATE]
            own.extend(PitchTrack(sound, *PITCH_RANGE, 1 / FPS).voiced)
    return {who: "high" if np.median(own) > MIDDLE_PITCH else "low" for who, own in pitches.items() if own}


def _reading(found: Leakage | Swap) -> Reading | None:
    if found.balanced_accuracy is None:
        return None
    return Reading(accuracy=found.balanced_accuracy, p_value=found.p_value)
