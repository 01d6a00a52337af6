"""Simulated rating studies, for the example, the tests and the calibration."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from biasaudit.core.outputs import write_folder
from biasaudit.studies.panels import Panel
from biasaudit.studies.planning import Spreads

CONDITIONS = {"real": "Recorded", "m1": "Baseline", "m2": "Debiased"}
CRITERIA = {"believability": "believability", "synchronization": "coordination"}
GENDERS = ("female", "male")
HEADER = (
    "session_test_id,age,gender,french_level,video_game,animation_movies,date,session_uuid,trial_id,"
    "rating_stimulus,rating_score,rating_time,rating_comment"
)
CLIP_SECONDS = 30


def simulate_panel(
    rng: np.random.Generator,
    *,
    participants: int = 30,
    scenes: tuple[int, ...] = (5, 5),
    means: tuple[float, ...] = (50, 50, 50),
    interaction: float = 0,
    spreads: Spreads | None = None,
    criterion: str = "believability",
) -> Panel:
    """Complete, unrounded scores on `scenes` of each gender.

    `interaction` is how many points the last condition loses on the first gender's scenes.
    """
    sd, size = spreads or Spreads(), len(means)
    group = np.repeat(np.arange(len(scenes)), scenes)
    shape = (participants, len(group), size)
    scores = (
        np.array(means)
        + rng.normal(0, sd.participant, (participants, 1, 1))
        + rng.normal(0, sd.participant_by_condition, (participants, 1, size))
        + rng.normal(0, sd.participant_by_cell, (participants, len(scenes), size))[:, group]
        + rng.normal(0, sd.scene, (len(group), 1))
        + rng.normal(0, sd.video, shape[1:])
        + rng.normal(0, sd.page, (*shape[:2], 1))
        + rng.normal(0, sd.noise, shape)
    )
    scores[:, group == 0, -1] -= interaction
    return Panel(
        criterion=criterion,
        scores=scores,
        participants=tuple(f"P{number + 1:02}" for number in range(participants)),
        scenes=tuple(f"scene{number + 1}_talk" for number in range(len(group))),
        conditions=tuple(f"C{number + 1}" for number in range(size)),
        genders=tuple((*GENDERS, "non-binary")[index] for index in group),
        speakers=("",) * len(group),
    )


def simulate_votes(
    rng: np.random.Generator,
    *,
    participants: int = 30,
    scenes: tuple[int, ...] = (10, 10),
    votes_each: int = 20,
    strengths: tuple[float, ...] = (0, 0, 0),
    interaction: float = 0,
    taste: float = 0.5,
    video: float = 0.5,
    gender_taste: float = 0.2,
) -> pd.DataFrame:
    """Votes on random pairs and scenes, a tenth of them ties, with the columns of `Prepared.votes`.

    `interaction` is the log-strength that the last condition loses on the first gender's scenes. The last
    three options are standard deviations of log-strength: by participant, by scene, and by participant
    and gender.
    """
    size, group = len(strengths), np.repeat(np.arange(len(scenes)), scenes)
    voter = np.repeat(np.arange(participants), votes_each)
    scene, left = rng.integers(len(group), size=len(voter)), rng.integers(size, size=len(voter))
    sides = np.stack([left, (left + rng.integers(1, size, len(voter))) % size])
    felt = (
        np.array(strengths)[sides]
        + rng.normal(0, taste, (participants, size))[voter, sides]
        + rng.normal(0, video, (len(group), size))[scene, sides]
        + rng.normal(0, gender_taste, (participants, len(scenes), size))[voter, group[scene], sides]
        - interaction * (sides == size - 1) * (group[scene] == 0)
    )
    won = rng.random(len(voter)) < special.expit(felt[0] - felt[1])
    names = np.array([f"C{number + 1}" for number in range(size)])
    return pd.DataFrame(
        {
            "participant": [f"P{number + 1:02}" for number in voter],
            "criterion": "preference",
            "scene": [f"scene{number + 1}" for number in scene],
            "speaker_gender": np.array(GENDERS)[group[scene]],
            "speaker": "",
            "left": names[sides[0]],
            "right": names[sides[1]],
            "outcome": np.where(rng.random(len(voter)) < 0.1, 0.5, won),
            "weight": 1.0,
        }
    )


def one_condition_each(panel: Panel, sizes: tuple[int, ...]) -> Panel:
    """The panel as a design between participants, with `sizes` of them in each condition."""
    own = np.repeat(np.arange(len(sizes)), sizes)[:, None, None] == np.arange(len(sizes))
    return replace(panel, scores=np.where(own, panel.scores, np.nan))


def write_study(
    folder: Path,
    *,
    participants: int = 20,
    scenes_per_gender: int = 6,
    interaction: float = 0,
    careless: bool = False,
    seed: int = 0,
) -> tuple[Path, Path]:
    """Write a simulated study as the rating interface would. Returns its folder of ratings and its design.

    `interaction` is planted in believability. With `careless`, the first participant fails the attention
    check, the second answers too fast, and the third sends the ratings twice.
    """
    rng = np.random.default_rng(seed)
    panels = [
        simulate_panel(
            rng,
            participants=participants,
            scenes=(scenes_per_gender,) * 2,
            means=(60, 48, 50),
            interaction=interaction * (criterion == "believability"),
            criterion=criterion,
        )
        for criterion in CRITERIA
    ]
    files: dict[Path, str | bytes] = {folder / "design.toml": _design(panels[0])}
    for index in range(participants):
        uuid = f"simulated-{index + 1:02}"
        fault = ("inattentive", "fast", "resent")[index] if careless and index < 3 else None
        files[folder / "ratings" / f"result_subjective_evaluation_{uuid}.csv"] = _file(
            rng, uuid, _ratings(rng, panels, index, fault), resent=fault == "resent"
        )
    write_folder(folder, files)
    return folder / "ratings", folder / "design.toml"


def _ratings(
    rng: np.random.Generator, panels: list[Panel], index: int, fault: str | None
) -> list[list[object]]:
    rows: list[list[object]] = [["test_page", "test_video", 100, 8100, ""]]
    for panel in panels:
        for scene, scores in zip(panel.scenes, panel.scores[index].round().clip(0, 100), strict=True):
            trial, letter = f"{scene}_{panel.criterion}", panel.criterion[0]
            spent = int(
                1000 * CLIP_SECONDS * len(scores) * rng.uniform(1, 1.5) / (8 if fault == "fast" else 1)
            )
            for code, score in zip(CONDITIONS, scores, strict=True):
                rows.append([trial, f"{letter}_{code}_{scene}", int(score), spent, ""])
    answer = 100 if fault == "inattentive" else 27 + int(rng.integers(-2, 3))
    return [*rows, [trial, f"{letter}_attn_check_27_{scene}", answer, spent, ""]]


def _file(rng: np.random.Generator, uuid: str, rows: list[list[object]], *, resent: bool) -> str:
    answers = [rng.integers(20, 66), rng.choice(GENDERS), "experienced", "rarely", "often"]
    text = io.StringIO()
    for copies in range(1, 2 + resent):
        start = ["simulated-study", *answers * copies, "2024.05.02", uuid]
        csv.writer(text, lineterminator="\n").writerows([*start, *row] for row in rows)
    return f"{HEADER}\n{text.getvalue()}"


def _design(panel: Panel) -> str:
    sections = {
        "criteria": CRITERIA,
        "conditions": CONDITIONS,
        "scenes": dict(zip(panel.scenes, panel.genders, strict=True)),
    }
    lines = ["version = 1", 'title = "Simulated rating study"', "simulated = true", "scale = [0, 100]"]
    for name, entries in sections.items():
        lines += ["", f"[{name}]", *(f'{key} = "{value}"' for key, value in entries.items())]
    lines += ["", "[screening]", f"clip_seconds = {CLIP_SECONDS}"]
    lines += ["", "[no_worse]", "margin = 5", 'pairs = [["Debiased", "Baseline"]]']
    return "\n".join([*lines, ""])
