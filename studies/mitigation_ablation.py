"""What each part of neutralgen does, on development speakers: `python -m studies.mitigation_ablation`.

Every model learns motion from six RAVDESS actors. It animates the audio-only speakers of both corpora for the
leak and the amount of motion, and two further actors for lip sync and DTW. No final-test speaker is used.
"""

import numpy as np
from joblib import Parallel, delayed

from biasaudit.measures.leakage.summaries import summarize
from studies.measured import measured
from studies.mitigation_data import (
    FOLDER,
    SEEDS,
    Animated,
    corpus_parts,
    development_actors,
    fit,
)
from studies.record import span, table
from tests.measures.leakage.fitted_population import population_like

Variant = tuple[str, dict[str, object]]
"""A generator and its changed settings."""

BARE: dict[str, object] = {"improvisation": 0}
"""Improvisation would hide what the other parts do, so they are compared without it."""
VARIANTS: dict[str, Variant] = {
    "FaceGen": ("facegen", {}),
    "neutralgen": ("neutralgen", {}),
    "neutralgen without units": ("neutralgen", {"units": 0}),
    "Bare: without improvisation": ("neutralgen", BARE),
    "Bare, without units": ("neutralgen", BARE | {"units": 0}),
    "Bare, without balancing": ("neutralgen", BARE | {"balance_rounds": 0}),
    "Bare, without input noise": ("neutralgen", BARE | {"speech_noise": 0}),
    "Bare, with the paper's targets": ("neutralgen", BARE | {"neutral_targets": False}),
    "Bare, without evening": ("neutralgen", BARE | {"even_output": False}),
    "Bare, with gradient reversal": ("neutralgen", BARE | {"gender_weight": 0.1}),
}
COLUMNS = ("Best probe, voices", "Best probe, actors", "Speaker share", "Motion", "Lip sync", "DTW")


def speaker_share(made: Animated) -> float:
    """The share of the window summaries' variance that lies between speakers. A group can show only there."""
    features = summarize(made.delivered).features().astype(float)
    return float(population_like(features[:, features.std(axis=0) > 0], made.delivered.speaker).style.mean())


def measure(variant: Variant, seed: int) -> list[float]:
    name, changes = variant
    training, judged = development_actors()
    tracked = training.of({one.speaker for one in training.recordings if one.has_behavior})
    actors, voices = training.of(set(training.speakers) - set(tracked.speakers)), corpus_parts("voices")[0]
    accuracies, others = [], []
    label = "-".join([name, *(f"{key}={value}" for key, value in changes.items()), str(seed)])
    model = fit(name, [tracked], FOLDER / "ablation" / label, seed, changes)
    acted = Animated.by(model, judged, seed)
    for probed in (voices, actors):
        made = Animated.by(model, probed, seed)
        accuracies.append(measured(made.assess(seed).leakage.balanced_accuracy))
        others.append(
            [speaker_share(made), made.value("motion"), acted.value("lip_sync"), acted.value("dtw")]
        )
    return [*accuracies, *np.average(others, axis=0, weights=[len(voices.speakers), len(actors.speakers)])]


def compare(variants: dict[str, Variant]) -> None:
    jobs = (delayed(measure)(variant, seed) for variant in variants.values() for seed in SEEDS)
    found = np.reshape(Parallel(n_jobs=-1)(jobs), (len(variants), len(SEEDS), -1))
    rows = [
        [title, *(span(column, 3) for column in runs.T)] for title, runs in zip(variants, found, strict=True)
    ]
    print(table(["Model", *COLUMNS], rows))


if __name__ == "__main__":
    compare(VARIANTS)
