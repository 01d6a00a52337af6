"""Where a leak comes from: how well the attribute is read from what a generator is given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.auditing.grouping import Grouping
from biasaudit.auditing.memo import remember
from biasaudit.auditing.results import Origin
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core import cache
from biasaudit.core.clock import FPS, WINDOW, usable_starts
from biasaudit.core.progress import steps
from biasaudit.core.results import NotApplicable
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.windows import cut
from biasaudit.measures.leakage.assessment import Assessment, assess, assess_windows
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.sample import Sample
from biasaudit.motion.layout import MASK
from biasaudit.motion.track import Track
from biasaudit.speech.features import LOGMEL, SpeechEncoder

SECONDS_OF_EACH_VOICE = 90
FEATURE_PROBES = ("linear", "single cue")


def origins(
    corpus: Corpus, grouping: Grouping, settings: AuditSettings, encoder: SpeechEncoder | None
) -> tuple[Origin, ...]:
    """The leak in the speech features and in the speaking mask.

    The features are those of `encoder`, which a generator used, or those that the user named. With neither,
    no model is part of the audit, and the plain spectrum stands for the voice.
    """
    options = {"margin": settings.margin, "seed": settings.seed, "strata": grouping.strata}
    no_audio = NotApplicable(not_applicable="The corpus has no audio.")
    features = Origin(name="speech features", detail="The voice.", leakage=no_audio)
    mask = Origin(name="speaking mask", detail="When the speaker speaks.", leakage=no_audio)

    if voices := _sample(
        [recording for recording in corpus.recordings if recording.has_audio], settings.seed
    ):
        encoder = encoder or SpeechEncoder(
            settings.speech_model or LOGMEL, settings.speech_layer, settings.device, apart=True
        )
        rows = _window_means(voices, encoder)
        found = remember(_assess_voices, rows["means"], rows["speaker"], grouping.labels.group, **options)
        layer = "" if encoder.layer is None else f", layer {encoder.layer}"
        detail = (
            f"Linear probes on each window's mean of {model_name(encoder.model)}{layer}, from up to about "
            f"{SECONDS_OF_EACH_VOICE} s of each voice."
        )
        features = Origin(name=features.name, detail=detail, leakage=found.leakage)

    if timed := [recording for recording in corpus.recordings if recording.knows_speech]:
        windows = cut(timed, _mask_track, MASK)
        windows = replace(windows, loudness=np.full_like(windows.loudness, np.nan))  # it is part of the voice
        found = remember(assess_windows, windows, grouping.labels.group, device=settings.device, **options)
        detail = (
            "When the speaker speaks, and nothing else. A generator that keeps time with speech shows this."
        )
        mask = Origin(name=mask.name, detail=detail, leakage=found.leakage)
    return features, mask


def model_name(model: str) -> str:
    """A speech model's name, without the folders above a local one."""
    return Path(model).resolve().name if Path(model).exists() else model


def _assess_voices(
    means: np.ndarray,
    speaker: np.ndarray,
    labels: Mapping[str, str],
    *,
    margin: float,
    seed: int,
    strata: Mapping[str, str] | None,
) -> Assessment:
    return assess(Sample(means, speaker), labels, Probing(margin, seed, FEATURE_PROBES), strata)


def _sample(recordings: Sequence[Recording], seed: int) -> list[Recording]:
    frames: Counter[str] = Counter()
    chosen = []
    for recording in sorted(recordings, key=lambda each: cache.digest(seed, each.id)):
        if frames[recording.speaker] < SECONDS_OF_EACH_VOICE * FPS:
            frames[recording.speaker] += recording.frames
            chosen.append(recording)
    return chosen


def _window_means(recordings: Sequence[Recording], encoder: SpeechEncoder) -> dict[str, np.ndarray]:
    def compute() -> dict[str, np.ndarray]:
        means, speaker = [], []
        encoder.fill_cache([each.waveform for each in recordings])
        for recording in steps(recordings, "Speech features", len(recordings)):
            features = encoder(recording.waveform())
            for start in usable_starts(np.ones(recording.frames, bool)):
                means.append(features[2 * start : 2 * (start + WINDOW)].mean(axis=0))
                speaker.append(recording.speaker)
        return {"means": np.array(means), "speaker": np.array(speaker)}

    return cache.arrays(
        "measures",
        [encoder.key, encoder.apart, [(each.speaker, each.audio_digest) for each in recordings]],
        compute,
    )


def _mask_track(recording: Recording) -> Track:
    speaking = recording.speaking()
    return Track(speaking[:, None].astype(np.float32), np.ones(len(speaking), bool), MASK)
