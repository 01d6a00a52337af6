"""A simulated corpus, written as real files so that it passes through the same readers as any other."""

from collections.abc import Iterator
from functools import cache as remember
from functools import lru_cache
from pathlib import Path

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, runs
from biasaudit.core.errors import InputError, raise_problems
from biasaudit.core.outputs import check_folder, write_folder
from biasaudit.core.progress import steps
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.imports import manifest_text
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulated_motion import EFFECTS, Style, animate
from biasaudit.motion.layout import CHANNELS
from biasaudit.speech.audio import wav_bytes
from biasaudit.speech.simulated_voice import Voice, draw_envelope, synthesize

MOST_HOURS = 1000
MOST_RECORDINGS = 200_000


def simulate(
    folder: Path | str,
    *,
    speakers: int = 32,
    clips: int = 4,
    seconds: float = 14.8,
    effect: str = "mean",
    size: float = 2.0,
    style: float = 1.0,
    seed: int = 0,
    channel: str | None = None,
    female_share: float = 0.5,
    audio: bool = True,
    tracks: bool = True,
) -> Path:
    """Write a simulated corpus and return the path of its manifest.

    Args:
        clips: Recordings of each speaker, each `seconds` long.
        effect: Where behavior differs by gender: `none`, `mean`, `variance`, `tempo`, or the level of one
            `channel`. Voices always differ, in pitch and formants and in nothing else.
        channel: For the effect `channel` only. By default AU12_r.
        size: The distance between the genders, in standard deviations between speakers at a `style` of 1.
        style: The strength of personal styles. At 0, all speakers of a gender move alike.
        audio: Whether to write audio. Without it, each recording gets a file of speaking intervals.
    """
    folder = Path(folder)
    limits = {
        "speakers": (speakers, 2, 10_000),
        "clips": (clips, 1, 10_000),
        "seconds": (seconds, 0.2, 3600),
        "size": (size, 0, 10),
        "style": (style, 0, 5),
        "female share": (female_share, 0, 1),
        "seed": (seed, 0, 2**32),
        "number of recordings": (speakers * clips, -np.inf, MOST_RECORDINGS),
        "number of hours": (speakers * clips * seconds / 3600, -np.inf, MOST_HOURS),
    }
    if channel is not None and effect != "channel":
        raise InputError(f"--channel {channel} does nothing with --effect {effect}. Pass --effect channel.")
    channel = "AU12_r" if channel is None else channel
    problems = [
        f"The {name} is {value:g}. It must be {f'at least {low:g}' if value < low else f'at most {high:g}'}."
        for name, (value, low, high) in limits.items()
        if not low <= value <= high
    ]
    for name, given, known in (("effect", effect, EFFECTS), ("channel", channel, CHANNELS)):
        if given not in known:
            problems.append(f"Unknown {name} {given!r}. Choose from: {', '.join(known)}.")
    if not (audio or tracks):
        problems.append("Without audio and without tracks there is nothing to write. Keep one of them.")
    raise_problems("The simulation", problems)
    if not 0 < (women := round(speakers * female_share)) < speakers:
        raise InputError(
            f"A female share of {female_share:g} leaves no {'man' if women else 'woman'} among {speakers} "
            "speakers, and the corpus needs both. Move it toward 0.5, or add speakers."
        )
    manifest = folder / "manifest.csv"
    check_folder(folder, [manifest, *(f"{kind}/sim{seed}-*" for kind in ("openface", "audio", "speaking"))])

    def contents() -> Iterator[tuple[Path, str | bytes]]:
        rows = []
        for number in steps(range(speakers), "Simulating speakers", speakers):
            # Women are spread evenly over the ids. Each use has a stream of its own, so that gender and
            # the options change nothing but what they are meant to.
            female = -(-(number + 1) * women // speakers) > -(-number * women // speakers)
            person, timing, sound, motion = np.random.default_rng([seed, number]).spawn(4)
            speaker = f"sim{seed}-{number + 1:04d}"
            age, pace, level = int(person.integers(20, 66)), person.uniform(3.5, 5), person.uniform(0.15, 0.4)
            voice = Voice.draw(person, female)
            manner = Style.draw(person, female, strength=style, effect=effect, size=size, channel=channel)
            labels = {"gender": "female" if female else "male", "age": str(age)}
            labels["age_band"] = "under 43" if age < 43 else "43 and over"
            for clip in range(clips):
                name = f"{speaker}-{clip + 1:03d}"
                envelope = draw_envelope(timing, round(seconds * FPS), pace)
                files = {}
                if tracks:
                    files["behavior"] = f"openface/{name}.csv", _openface(animate(motion, manner, envelope))
                if audio:
                    waveform = synthesize(sound, voice, envelope, level)
                    files["audio"] = f"audio/{name}.wav", wav_bytes(np.rint(waveform * 32767))
                else:
                    files["speaking"] = f"speaking/{name}.csv", _intervals(envelope > 0)
                yield from ((folder / place, content) for place, content in files.values())
                places = {column: place for column, (place, _) in files.items()}
                rows.append({"recording": name, "speaker": speaker, **labels, **places, "simulated": "yes"})
        yield manifest, manifest_text(rows)

    write_folder(folder, contents())
    return manifest


def default_corpus() -> Corpus:
    """The simulated corpus that commands use when given none. It is written once, into the cache."""
    folder = cache.entry("simulated", "default", simulate)
    return Corpus(read_manifest(folder / "manifest.csv").recordings, "simulated", simulated=True)


def _intervals(speaking: np.ndarray) -> bytes:
    return "".join(["start,end\n", *(f"{a / FPS:.2f},{b / FPS:.2f}\n" for a, b in runs(speaking))]).encode()


def _openface(values: np.ndarray) -> bytes:
    """A track as OpenFace writes it. Cells come from a table, which is far faster than formatting each."""
    header = ", ".join(["frame", "timestamp", "confidence", "success", *CHANNELS]).encode()
    cells = _cells().take(np.rint(values * 1000).astype(np.int32) + 1000)
    rows = np.concatenate([_row_starts(len(values)), cells.view(np.uint8).reshape(len(values), -1)], axis=1)
    return header + rows.tobytes() + b"\n"


@remember
def _cells() -> np.ndarray:
    return np.array([f", {number / 1000:6.3f}" for number in range(-1000, 5001)], dtype="S8")


@lru_cache(maxsize=1)
def _row_starts(frames: int) -> np.ndarray:
    text = "".join(f"\n{frame + 1:5d}, {frame / FPS:7.2f}, 0.98, 1" for frame in range(frames))
    return np.frombuffer(text.encode(), np.uint8).reshape(frames, -1)
