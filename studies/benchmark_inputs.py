"""The benchmark's inputs. Each function writes one of size `n` at `place`, and returns its path."""

import os
import shutil
from itertools import cycle, islice, product
from pathlib import Path

import biasaudit


def tracks(place: Path, n: int) -> Path:
    return Path(biasaudit.simulate(place, speakers=n, clips=4, seconds=15, audio=False))


def long_tracks(place: Path, n: int) -> Path:
    """`n` hours, with 24 minutes of each speaker."""
    return Path(biasaudit.simulate(place, speakers=n * 5 // 2, clips=6, seconds=240, audio=False))


def corpus(place: Path, n: int) -> Path:
    return Path(biasaudit.simulate(place, speakers=n, clips=1, seconds=7.6))


def voices(place: Path, n: int) -> Path:
    """The same twelve for any `n`."""
    return Path(biasaudit.simulate(place, speakers=12, clips=1, seconds=4, tracks=False)).parent / "audio"


def identities(place: Path, n: int) -> Path:
    rows = "".join(f"id{number},{('female', 'male')[number % 2]}\n" for number in range(n))
    (path := place.with_suffix(".csv")).write_text(f"identity,gender\n{rows}")
    return path


def by_speaker(place: Path, n: int) -> Path:
    """A subfolder for each speaker, and beside the folder a table of their labels."""
    made = biasaudit.read_manifest(corpus(place.with_name(f"{place.name}-made"), n))
    for one in made.recordings:
        (place / one.speaker).mkdir(parents=True)
        shutil.copy(str(one.audio_file), place / one.speaker)
    rows = "".join(f"{speaker},{group}\n" for speaker, group in made.labels().group.items())
    place.with_suffix(".csv").write_text(f"speaker,gender\n{rows}")
    return place


def meshes(place: Path, n: int) -> Path:
    from studies.meshes import write_corpora

    place.mkdir()
    write_corpora(place, n, 240)
    return place / "mesh.csv"


def videos(place: Path, n: int) -> Path:
    """Copies of the real test videos."""
    source = Path(os.environ["BIASAUDIT_TEST_DATA"], "videos")
    for number, video in zip(range(n), cycle(sorted(source.glob("*.mp4")))):
        (place / str(number)).mkdir(parents=True)
        shutil.copy(video, place / str(number))
    shutil.copy(source / "face_landmarker.task", place / "model.task")
    return place


def librispeech(place: Path, n: int) -> Path:
    """Empty files, as the importer reads only their names."""
    place.mkdir()
    speakers = range(1, n // 100 + 1)
    (place / "SPEAKERS.TXT").write_text("".join(f"{who} | {'FM'[who % 2]} | dev\n" for who in speakers))
    for who, clip in product(speakers, range(100)):
        (place / f"{who}-1-{clip:04d}.flac").touch()
    return place


def ravdess(place: Path, n: int) -> Path:
    """Empty files, as the importer reads only their names."""
    place.mkdir()
    for actor, *take in islice(product(range(1, 25), range(1, 9), (1, 2), (1, 2), (1, 2)), n):
        name = "-".join(f"{number:02d}" for number in (1, *take, actor))
        (place / f"01-{name}.csv").touch()
        (place / f"03-{name}.wav").touch()
    return place


def ratings(place: Path, n: int) -> Path:
    from tests.studies.simulated import write_study

    write_study(place, participants=n)
    return place


def descriptors(place: Path, n: int, width: int = 128) -> Path:
    """Five of each identity."""
    import numpy as np

    rng, identity = np.random.default_rng(0), np.arange(n) // 5
    values = rng.standard_normal((n // 5, width), np.float32)[identity]
    values += 1.8 * rng.standard_normal((n, width), np.float32)
    values[:, :16] += identity[:, None] % 2 * 2
    np.savez(path := place.with_suffix(".npz"), embeddings=values, identity=identity, gender=identity % 2)
    return path


def wide_descriptors(place: Path, n: int) -> Path:
    return descriptors(place, n, 512)
