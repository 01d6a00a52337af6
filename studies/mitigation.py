"""The final test of the bundled generators: `python -m studies.mitigation`.

Each is trained from three seeds on the development speakers, and judged on the 44 speakers of
mitigation_test_speakers.csv. Do not choose settings by this table: use `mitigation_ablation` for that.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import bootstrap

from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.corpus.corpus import Corpus, Recording, in_order
from biasaudit.corpus.windows import cut
from biasaudit.measures.classifier import train_classifier
from biasaudit.measures.distance import group_distance
from biasaudit.measures.leakage.assessment import Assessment, compare
from studies.measured import measured
from studies.mitigation_data import SEEDS, Animated, corpus_parts, print_table, span, trained

SOURCES = ("facegen", "fairgendergen", "neutralgen", "static")


@dataclass(frozen=True)
class Outcome:
    """One source and seed."""

    assessment: Assessment
    figures: dict[str, float]
    findings: list[str]


def final_speakers() -> Corpus:
    actors, voices = (corpus_parts(name)[1] for name in ("ravdess", "voices"))
    return replace(voices, recordings=in_order(actors.recordings + voices.recordings))


def measure(name: str, seed: int) -> Outcome:
    (development, actors), everyone = corpus_parts("ravdess"), final_speakers()
    generator, labels = name if name == "static" else trained(name, seed), everyone.labels().group
    made, tracked = Animated.by(generator, everyone, seed), Animated.by(generator, actors, seed)
    examples = cut(
        [one for one in development.recordings if one.has_behavior], Recording.prepared, development.layout
    )
    frozen = measured(train_classifier(examples, development.labels().group, seed=0))
    distance = group_distance(made.prepared, labels, seed=seed)
    figures = {
        "Frozen classifier": measured(frozen.score(made.prepared, labels)).balanced_accuracy.mean,
        "Male/female DTW": measured(distance).between,
        "Lip sync": tracked.value("lip_sync"),
        "DTW to the recordings": tracked.value("dtw"),
        "Motion": made.value("motion"),
        "Jerk over the recordings'": tracked.value("jerk"),
        "Fit to speech": made.value("speech_fit"),
    }
    return Outcome(made.assess(seed), figures, [one.code for one in motion_findings(made.quality)])


def mean_scores(runs: list[Outcome]) -> dict[str, float]:
    """Each speaker's share of windows that the best probe read right, as a mean over the seeds."""
    scores = [run.assessment.scores for run in runs]
    return {speaker: float(np.mean([each[speaker] for each in scores])) for speaker in scores[0]}


def resampled(scores: dict[str, float], labels: dict[str, str]) -> str:
    """The mean of the groups' means, with a 95% interval from resampling each group's speakers."""

    def balanced(*groups: np.ndarray | list[float], axis: int = -1) -> np.ndarray:
        return np.mean([np.mean(group, axis=axis) for group in groups], axis=0)

    groups = [[scores[who] for who in scores if labels[who] == name] for name in sorted(set(labels.values()))]
    low, high = bootstrap(groups, balanced, method="percentile", rng=0).confidence_interval
    return f"{balanced(*groups):.3f} [{low:.3f}, {high:.3f}]"


def tally(words: list[str]) -> str:
    return ", ".join(f"{count} `{word}`" for word, count in Counter(words).items()) or "none"


def main() -> None:
    with Parallel(n_jobs=-1) as parallel:
        parallel(delayed(trained)(*job) for job in product(("fairgendergen", "neutralgen"), SEEDS))
        found = iter(parallel(delayed(measure)(*job) for job in product(SOURCES, SEEDS)))
    outcomes = {name: [next(found) for _ in SEEDS] for name in SOURCES}
    labels = final_speakers().labels().group
    scores = {name: mean_scores(runs) for name, runs in outcomes.items()}

    columns = {
        name: {
            "Best fresh probe": resampled(scores[name], labels),
            "Verdicts": tally([run.assessment.leakage.verdict for run in runs]),
            **{key: span([run.figures[key] for run in runs], 3) for key in runs[0].figures},
            "Findings on motion": tally([code for run in runs for code in run.findings]),
        }
        for name, runs in outcomes.items()
    }
    print_table(
        ["", *SOURCES], [[key, *(columns[name][key] for name in SOURCES)] for key in columns["static"]]
    )

    rows = []
    for first, second in (
        ("neutralgen", "fairgendergen"),
        ("neutralgen", "facegen"),
        ("fairgendergen", "facegen"),
    ):
        gaps = {who: scores[first][who] - scores[second][who] for who in scores[first]}
        low, high = measured(compare(scores[first], scores[second], labels)).interval
        rows.append([f"{first} minus {second}", resampled(gaps, labels), f"[{low:.3f}, {high:.3f}]"])
    print_table(["Best fresh probe", "Speakers resampled", "The report's wider interval"], rows)

    rows = []
    for name, (number, seed) in product(SOURCES[:3], enumerate(SEEDS)):
        one = outcomes[name][number].assessment.leakage
        accuracy = f"{one.balanced_accuracy:.3f} [{one.interval[0]:.3f}, {one.interval[1]:.3f}]"
        rows.append(
            [name, seed, accuracy, f"{one.pooled_accuracy:.2f}", f"{one.p_value:.3f}", f"`{one.verdict}`"]
        )
    print_table(["Generator", "Seed", "Per window", "Pooled", "p", "Verdict"], rows)


if __name__ == "__main__":
    main()
