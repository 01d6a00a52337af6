"""How like real women and men the swap's high and low voices are.

    python -m studies.swap_acceptance DATA

The first table compares properties of the sound that a generator could react to. The second gives how often a
probe for real gender takes a changed voice for what it was changed to. That probe is a logistic regression on
the mean and spread of log-mel features during speech, trained on other speakers' unchanged recordings.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.recording import Recording
from biasaudit.speech.features import SpeechEncoder
from studies.record import record
from studies.swap_calibration import READ_SPEECH, TITLES, Pool


def properties(recording: Recording) -> pd.Series:
    """In decibels. Those of single frames are means over the louder frames."""
    sound = recording.waveform().astype(float)
    frames = sound[: len(sound) // 640 * 640].reshape(-1, 640)
    frames = frames[frames.std(axis=1) > np.quantile(frames.std(axis=1), 0.6)]
    power = np.abs(np.fft.rfft(frames * np.hanning(640))) ** 2
    envelope = sound[: len(sound) // 80 * 80].reshape(-1, 80).std(axis=1)
    ratios = {
        "Peak of the recording, over its RMS": np.abs(sound).max() / sound.std(),
        "Peak of a frame, over its RMS": np.abs(frames).max(axis=1) / frames.std(axis=1),
        "Mean magnitude of a frame, over its RMS": np.abs(frames).mean(axis=1) / frames.std(axis=1),
        "Flutter of the loudness from one 5 ms to the next": np.abs(np.diff(envelope)).mean()
        / envelope.mean(),
        "Zero crossings": np.diff(frames > 0).mean(),
        "Spectral centroid": power @ np.arange(321) / power.sum(axis=1),
    }
    return pd.Series({name: np.mean(20 * np.log10(ratio)) for name, ratio in ratios.items()})


def differences(pool: Pool) -> dict[str, pd.Series]:
    whole = read_manifest(pool.data / pool.name / "manifest.csv")
    real = pd.DataFrame(map(properties, whole.recordings), [each.speaker for each in whole.recordings])
    groups = real.groupby(level=0).mean().groupby(whole.labels().group.get).mean()
    swapped = pd.DataFrame(properties(pair.high) - properties(pair.low) for pair in pool.swapped.twins)
    return {
        f"{TITLES[pool.name]}: women less men": groups.loc["female"] - groups.loc["male"],
        f"{TITLES[pool.name]}: high less low": swapped.mean(),
    }


def acceptance(pool: Pool) -> str:
    twins, labels, encoder = pool.swapped.twins, pool.corpus.labels().group, SpeechEncoder("logmel")

    def describe(recording: Recording) -> np.ndarray:
        features = encoder(recording.waveform())[recording.speaking().repeat(2)]
        return np.concatenate([features.mean(axis=0), features.std(axis=0)])

    voices = np.array([[describe(one) for one in (pair.source, pair.high, pair.low)] for pair in twins])
    speakers = [pair.source.speaker for pair in twins]
    female = np.array([labels[each] == "female" for each in speakers])
    called = np.zeros((3, len(twins)), bool)
    for train, test in GroupKFold(8).split(voices, groups=speakers):
        regression = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
        probe = make_pipeline(StandardScaler(), regression).fit(voices[train, 0], female[train])
        called[:, test] = [probe.predict(voices[test, voice]) for voice in range(3)]
    shares = np.mean(called[0] == female), called[1, ~female].mean(), 1 - called[2, female].mean()
    return f"| {TITLES[pool.name]} | " + " | ".join(f"{share:.0%}" for share in shares) + " |"


def main(data: Path) -> None:
    pools = [Pool(name, data, work=Path()) for name in READ_SPEECH]
    found = pd.DataFrame({title: each for pool in pools for title, each in differences(pool).items()})
    rows = [f"| In decibels | {' | '.join(found)} |", "|---" * 5 + "|"]
    rows += [f"| {name} | {' | '.join(f'{each:z.1f}' for each in row)} |" for name, row in found.iterrows()]
    record("swap_side_effects", "\n".join(rows))
    header = "| Corpus | Unchanged voices right | Raised men called female | Lowered women called male |"
    record("swap_acceptance", "\n".join([header, "|---" * 4 + "|", *map(acceptance, pools)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
