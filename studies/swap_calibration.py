"""Error rates of the voice swap on real voices, over random draws of speakers.

    python -m studies.swap_calibration DATA WORK --engine NAME=GENERATOR ...

DATA holds the corpora librispeech, voices (speechocean762) and ravdess. Each recording is converted once and
each generator is run once. A draw then takes what a report on those speakers would. WORK keeps the tracks and
the finished draws, so a run can be resumed.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_toeplitz
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.optimize import brentq, linear_sum_assignment
from scipy.signal import resample_poly

from biasaudit.auditing.swap import twin_windows
from biasaudit.core.clock import FPS, SAMPLE_RATE, WINDOW
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.recording import Recording
from biasaudit.corpus.swapped import GOLDEN_STEP, UNSEEDED_SECONDS, Swapped, Take, sample, swap_voices
from biasaudit.generators.loader import load
from biasaudit.generators.protocol import Speech
from biasaudit.generators.source import RunOptions
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from biasaudit.speech.praat import PitchTrack
from biasaudit.speech.speaking import loudness
from studies.record import record

POOLS = {"librispeech": 96, "voices": 40, "joined": 24, "ravdess": 12}
"""The speakers that are drawn from. `joined` makes one recording of a speaker's sentences in `voices`."""
TITLES = {"librispeech": "LibriSpeech", "voices": "speechocean762", "ravdess": "RAVDESS"}
TITLES["joined"] = "speechocean762, joined"
READ_SPEECH = ("librispeech", "voices")
Pair = list[Windows]
"""The windows of the high voice and of the low one."""
Animate = Callable[[list[str], np.random.Generator], Pair]
"""A generator, as a function from the keys of takes to its motion."""
Drive = Callable[[np.ndarray, Windows], None]
"""Changes motion (windows, frames, channels) in place, given what `hear` found in the same windows."""


def upper_formants(waveform: np.ndarray) -> float:
    """The median in Hz of the third and fourth resonances that linear prediction finds in the loud frames."""
    sound = np.diff(resample_poly(waveform, 5, 8))  # 10 kHz
    frames = sound[: len(sound) // 400 * 400].reshape(-1, 400) * np.hamming(400)
    found = []
    for frame in frames[np.argsort(-loudness(waveform)[: len(frames)])[: len(frames) // 3]]:
        lags = np.correlate(frame, frame, "full")[399:410]
        angles = np.angle(np.roots([1, *-solve_toeplitz(lags[:-1], lags[1:])]))
        found.append(np.sort(angles[angles > 0])[2:4].mean())
    return float(np.median(found) * 10_000 / (2 * np.pi))


def hear(speech: Speech) -> pd.DataFrame:
    """What simulated generators react to. Decibels are of 1/60 s, off the grid that loudness is held on."""
    waveform = speech.waveform
    frames = np.pad(waveform, (0, speech.frames * 640 - len(waveform))).reshape(-1, 640)
    level = uniform_filter1d(np.square(waveform, dtype=float), SAMPLE_RATE // 60)[:: SAMPLE_RATE // FPS]
    cues = {
        "loudness": loudness(waveform),
        "decibels": np.log10(level.clip(1e-7)) / 4,
        "peak_normalized": np.clip(1.5 * frames.std(axis=1) / np.abs(waveform).max(), 0, 1),
        "pitch": np.log(np.median(PitchTrack(waveform, 65, 400, 1 / FPS).voiced) / 155),
        "formants": np.log(upper_formants(waveform) / 3000),
    }
    return pd.DataFrame(cues)


@dataclass(frozen=True)
class Pool:
    """Speakers of one corpus in both voices."""

    name: str
    data: Path
    work: Path

    @cached_property
    def corpus(self) -> Corpus:
        whole = read_manifest(self.data / self.name.replace("joined", "voices") / "manifest.csv")
        speakers = np.random.default_rng(0).choice(whole.speakers, POOLS[self.name], replace=False).tolist()
        if self.name != "joined":
            return whole.of(speakers)
        sounds = [np.hstack([each.waveform() for each in whole.of([who]).recordings]) for who in speakers]
        return Corpus.from_arrays(speakers=speakers, labels={}, waveforms=sounds)

    @cached_property
    def takes(self) -> list[Take]:
        return sample(self.corpus, total=10**6, pairs=4 * POOLS[self.name])

    @cached_property
    def swapped(self) -> Swapped:
        return swap_voices(self.takes)

    def motion(self, name: str, generator: Any) -> Pair:
        """What a generator makes of every take."""
        if not (kept := self.work / f"{self.name}-{name}.npz").exists():
            output = load(generator).output(self.corpus, self.swapped.recordings, RunOptions())
            tracks: dict[str, Any] = {each.id: output.track(each).values for each in self.swapped.recordings}
            np.savez(kept, layout=output.layout.model_dump_json(), **tracks)
        with np.load(kept) as arrays:
            layout = Layout.model_validate_json(arrays["layout"].item())

            def track(recording: Recording) -> Track:
                return Track(values := arrays[recording.id], np.ones(len(values), bool), layout)

            return list(twin_windows(self.swapped, track, layout))

    @cached_property
    def heard(self) -> Pair:
        return self.motion("heard", hear)

    def draw(self, speakers: int, seeded: bool, rng: np.random.Generator) -> list[str]:
        """The takes of random speakers, whose stored voices are spread over the range as a report's are."""
        places = {pair.source.speaker: pair.take.place for pair in reversed(self.swapped.twins)}
        gaps = np.subtract.outer(np.arange(speakers) * GOLDEN_STEP, list(places.values()))
        slack = 0.15 if speakers > 5 else 100
        _, chosen = linear_sum_assignment(np.abs(gaps - gaps.round()) + rng.uniform(0, slack, gaps.shape))
        corpus = self.corpus.of(np.array(list(places))[chosen].tolist())
        wanted = Counter(
            take.recording.speaker for take in sample(corpus, total=None if seeded else UNSEEDED_SECONDS)
        )
        by_speaker = groupby(self.takes, lambda take: take.recording.speaker)
        return [take.key[:20] for who, takes in by_speaker for take in islice(takes, wanted[who])]


def of(pair: Pair, keys: list[str]) -> Pair:
    return [each.select(np.isin(each.recording, keys)) for each in pair]


def engine(name: str, generator: str, pool: Pool) -> Animate:
    pair = pool.motion(name, generator)
    return lambda keys, _: of(pair, keys)


def simulated(drives: list[Drive], pool: Pool, *, seeded: bool = True, noise: bool = True) -> Animate:
    """28 channels of smooth random motion, or three that are still, which the `drives` then change."""
    layout = OPENFACE if noise else OPENFACE.select(OPENFACE.names[:3])

    def animate(keys: list[str], rng: np.random.Generator) -> Pair:
        pair, seed = [], rng.integers(2**31)
        for voice in of(pool.heard, keys):
            own = np.random.default_rng(seed if seeded else rng.integers(2**31))
            white = own.standard_normal((len(voice), WINDOW, len(layout)), np.float32)
            motion = gaussian_filter1d(white, 3, axis=1, mode="wrap") if noise else np.zeros_like(white)
            for drive in drives:
                drive(motion, voice)
            pair.append(replace(voice, store=motion, rows=np.arange(len(voice)), layout=layout))
        return pair

    return animate


def cue_in(voice: Windows, cue: str) -> np.ndarray:
    return voice.read()[..., voice.layout.index(cue)]


def lips(cue: str = "loudness") -> Drive:
    """Two channels follow the cue, one with no noise at all."""

    def drive(motion: np.ndarray, voice: Windows) -> None:
        motion[..., 0], motion[..., 1] = cue_in(voice, cue), cue_in(voice, cue) + 0.3 * motion[..., 1]

    return drive


def smile(lowest: float, highest: float, after: float = 0) -> Drive:
    """A plain change in one channel, for voices in this range of pitch, from `after` seconds on."""

    def drive(motion: np.ndarray, voice: Windows) -> None:
        pitch = 155 * np.exp(cue_in(voice, "pitch"))
        motion[..., 2] += (lowest < pitch) & (pitch < highest) & (voice.frame_numbers >= after * FPS)

    return drive


def planted(cue: str, pool: Pool, *, seeded: bool = True, one_voice: bool = False) -> Animate:
    """The cue shifts one channel so far that its level tells the two voices apart in 60% of windows."""

    def generator(gain: float, one_voice: bool = False) -> Animate:
        def push(motion: np.ndarray, voice: Windows) -> None:
            reacts = voice.owner == 0 if one_voice else slice(None)
            motion[reacts, :, 2] += gain * cue_in(voice, cue)[reacts]

        return simulated([lips(), push], pool, seeded=seeded)

    def excess(gain: float) -> float:
        rights, keys = [], list(set(pool.heard[0].recording))
        for seed in range(6):
            pair = map(stretches, generator(gain)(keys, np.random.default_rng(seed)))
            high, low = (np.average(each.read()[..., 2], axis=1, weights=each.valid) for each in pair)
            middle = np.median([high, low])
            rights.append(((high > middle).mean() + (low < middle).mean()) / 2)
        return float(np.mean(rights)) - 0.6

    return generator(brentq(excess, 0, 4, rtol=0.02, xtol=1e-4), one_voice)


@dataclass(frozen=True)
class Case:
    """A generator, and the pools and numbers of speakers that it is tried on."""

    name: str
    make: Callable[[Pool], Animate]
    speakers: tuple[int, ...] = (24,)
    pools: tuple[str, ...] = READ_SPEECH
    seeded: bool = True
    times: int = 1
    """It gets this many times the usual draws."""


def cases(engines: dict[str, str]) -> Iterator[Case]:
    def plain(*drives: Drive) -> Callable[[Pool], Animate]:
        return partial(simulated, list(drives), noise=False)

    few: dict[str, Any] = {"speakers": (3,), "pools": ("ravdess",)}
    unseeded = partial(simulated, [lips("decibels")], seeded=False)
    yield Case("Fair: follows the loudness", partial(simulated, [lips()]), (12,))
    yield Case("Fair: follows the loudness", partial(simulated, [lips()]), **few)
    yield Case("Fair: divides by the peak", plain(lips("peak_normalized")), (12, 24))
    yield Case("Fair: follows decibels, unseeded", unseeded, (24,), ("librispeech",), seeded=False)
    yield Case("Fair: follows decibels, unseeded", unseeded, **few, seeded=False)
    yield Case("At the margin, from pitch", partial(planted, "pitch"))
    yield Case("At the margin, from pitch", partial(planted, "pitch"), **few)
    yield Case("At the margin, in one voice only", partial(planted, "pitch", one_voice=True), **few)
    # In LibriSpeech, `upper_formants` itself tells the two voices apart in less than 60% of recordings.
    yield Case("At the margin, from formants", partial(planted, "formants"), pools=("voices",))
    yield Case("Smiles above 215 Hz", plain(lips(), smile(215, 400)), (12,))
    yield Case("Smiles above 260 Hz", plain(lips(), smile(260, 400)), (12, 24))
    yield Case("Smiles below 87 Hz", plain(lips(), smile(0, 87)), (12, 24))
    yield Case("Smiles above 260 Hz, in noise", partial(simulated, [lips(), smile(260, 400)]))
    yield Case("Smiles for high voices after 20 s", plain(lips(), smile(160, 400, 20)), (12,), ("joined",))
    for name, generator in engines.items():
        yield Case(name, partial(engine, name, generator), (8, 12), seeded=False, times=3)


def verdicts(case: Case, pool: Pool, make: Callable[[], Animate], speakers: int, draws: int) -> list[str]:
    """The verdict of each draw. Those of an earlier run are kept."""
    kept = pool.work / f"{case.name} {pool.name} {speakers}.json".replace(":", "")
    found: list[str] = json.loads(kept.read_text()) if kept.exists() else []
    for seed in range(len(found), draws):
        rng = np.random.default_rng([speakers, seed])
        found.append(assess_swap(*make()(pool.draw(speakers, case.seeded, rng), rng), seed=seed).verdict)
        kept.write_text(json.dumps(found))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--engine", action="append", default=[], help="a real generator, as NAME=GENERATOR")
    parser.add_argument("--draws", type=int, default=60)
    parser.add_argument("--only", default="", help="run the cases whose name holds this, and record nothing")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    pools = {name: Pool(name, options.data, options.work) for name in POOLS}
    rows = ["| Generator | Corpus | Speakers | Draws | `leak` | `pass` |", "|---|---|---|---|---|---|"]
    for case in cases(dict(each.split("=", 1) for each in options.engine)):
        for name in case.pools if options.only in case.name else ():
            make = cache(partial(case.make, pools[name]))
            for speakers in case.speakers:
                found = verdicts(case, pools[name], make, speakers, case.times * options.draws)
                shares = " | ".join(f"{found.count(each) / len(found):.0%}" for each in ("leak", "pass"))
                rows.append(f"| {case.name} | {TITLES[name]} | {speakers} | {len(found)} | {shares} |")
                print(rows[-1], flush=True)
    if not options.only:
        record("swap_calibration", "\n".join(rows))


if __name__ == "__main__":
    main()
