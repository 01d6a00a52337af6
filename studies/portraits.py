"""Do different portraits alone give a `leak`? `python -m studies.portraits VIDEOS`.

VIDEOS holds four talking-face videos and MediaPipe's face_landmarker.task. The first picture of each video,
and its mirror image, are the portraits of eight identities. Two people make one group, and two the other,
so that face shape tells the groups. The motion is simulated, by bending the lower face.
"""

import shutil
import sys
import tempfile
from functools import cache as once
from pathlib import Path

import mediapipe
import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import map_coordinates

import biasaudit
from biasaudit.core import cache
from biasaudit.corpus.videos.decoding import read_pictures
from studies.record import record
from tests.generators.portraits import write_video

FRAMES, UTTERANCES = 40, 12
"""As many utterances as an audit gives each identity."""
MOTIONS = {"None": (0.0, 0.0), "The same for all": (0.25, 0.0), "The same, and one group smiles": (0.25, 0.2)}
"""How far the jaw drops, and how far the first group's mouth corners rise, in widths of the mouth."""


def mouth_of(picture: np.ndarray, model: Path) -> tuple[float, float, float]:
    """Its middle and its width, in pixels."""
    vision = mediapipe.tasks.vision
    with vision.FaceLandmarker.create_from_model_path(str(model)) as landmarker:
        (face,) = landmarker.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, picture)).face_landmarks
    left, right = (np.array([face[place].x, face[place].y]) * picture.shape[1::-1] for place in (61, 291))
    x, y = (left + right) / 2
    return x, y, float(np.linalg.norm(right - left))


def bent(picture: np.ndarray, mouth: tuple[float, float, float], jaw: float, smile: float) -> np.ndarray:
    (x, y, width), (rows, columns) = mouth, np.indices(picture.shape[:2], float)
    across, down = (columns - x) / width, (rows - y) / width
    rows = rows - jaw * width * np.clip(4 * down, 0, 1) * np.exp(-(across**2) - (down / 1.5) ** 2)
    for side in (-1, 1):
        pull = smile * width * np.exp(-((across - side / 2) ** 2 + down**2) / 0.12)
        rows, columns = rows + pull, columns - side * pull
    return np.stack(
        [map_coordinates(each, [rows, columns], order=1) for each in np.moveaxis(picture, 2, 0)], 2
    )


def talk(picture: np.ndarray, model: Path, jaw: float, smile: float) -> list[list[np.ndarray]]:
    """The pictures of each utterance."""
    mouth = mouth_of(picture, model)
    pose = once(lambda step: bent(picture, mouth, jaw * step / 4, smile))
    waves = (2 - 2 * np.cos(np.arange(FRAMES) * (0.7 + 0.2 * number)) for number in range(UTTERANCES))
    return [[pose(round(step)) for step in wave] for wave in waves]


def main(videos: Path, folder: Path) -> None:
    model = cache.root() / "models" / "face_landmarker.task"
    model.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(videos / model.name, model)
    stills = [next(read_pictures(path, None, None))[1] for path in sorted(videos.glob("*.mp4"))]
    pictures = [np.ascontiguousarray(still[:, ::way]) for still in stills for way in (1, -1)]
    table = pd.DataFrame({"identity": [f"face{number}" for number in range(8)], "gender": [*"aabbbbaa"]})
    table["portrait"] = [str(folder / f"{name}.png") for name in table["identity"]]
    tones = [np.sin(np.arange(640 * FRAMES) / (5 + number)) / 4 for number in range(UTTERANCES)]
    speakers = [f"voice{number}" for number in range(UTTERANCES)]
    corpus = biasaudit.Corpus.from_arrays(
        speakers=speakers,
        labels={"gender": dict.fromkeys(speakers, "a")},
        waveforms=tones,
        sample_rate=16_000,
    )
    lines = [
        "| Simulated motion | Verdict | Reason | Read by probes that know the faces |",
        "|---|---|---|---|",
    ]
    for title, (jaw, smile) in MOTIONS.items():
        for (name, group, portrait), picture in zip(table.to_numpy(), pictures, strict=True):
            Image.fromarray(picture).save(portrait)
            takes = talk(picture, model, jaw, smile if group == "a" else 0)
            for recording, take in zip(corpus.recordings, takes, strict=True):
                write_video(folder / title / name / f"{recording.id}.mp4", take)
        found = (
            biasaudit.audit(corpus, folder / title, identities=table, only="identities").sources[0].identities
        )
        lines.append(f"| {title} | `{found.verdict}` | `{found.reason_code}` | {found.known_accuracy:.0%} |")
    record("portraits", "\n".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
