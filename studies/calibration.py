"""The error rates of the verdict, as Markdown tables: `python -m studies.calibration [PART]...`.

Each corpus has its own seed and its verdict is kept in biasaudit's cache, so a stopped run carries on, and a
longer one reuses a shorter one. A change to the measures or to this study starts afresh.
The parts `margin`, `pass` and `real` read $BIASAUDIT_TEST_DATA/ravdess/manifest.csv.
"""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from biasaudit.auditing.memo import remember_by
from biasaudit.core.files import file_digest
from biasaudit.measures.leakage.effects import locate
from biasaudit.measures.leakage.population import Population
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.motion.layout import CHANNELS
from studies import calibration_channels
from tests.measures.leakage import corpora
from tests.measures.leakage.corpora import (
    SMILE,
    TILT,
    raised,
    recordings,
    scaled,
    simulated,
)
from tests.measures.leakage.fitted_population import population_like
from tests.measures.leakage.judging import judge, no_effect, ravdess, streams

RAVDESS_WINDOWS = 16
LEAKS = {
    "one cue, and what moves with it": lambda rng, people, column: people.covariance[rng.integers(84)],
    "one level, range or speed alone": lambda rng, people, column: 1.0 * (column == rng.integers(84)),
    "all 28 levels, at random": lambda rng, people, column: rng.standard_normal(168) * (column < 28),
    "all 168 summaries, at random": lambda rng, people, column: rng.standard_normal(168),
}
"""The direction of a leak among the six summaries of 28 channels."""

Rng = np.random.Generator
Outcome = tuple[Leakage, float | None]
"""A verdict, and the figure that its part adds."""


@dataclass(frozen=True)
class Row:
    """One kind of corpus."""

    name: str
    corpora: int
    audit: Callable[[Rng], Leakage | Outcome]
    truth: float | None = None
    """The accuracy of an ideal reader, where it is known."""


def shuffled(rng: Rng, network: bool) -> Leakage:
    windows, labels = ravdess()
    dealt = dict(zip(labels, rng.permutation(list(labels.values())).tolist(), strict=True))
    return judge((windows, dealt), rng, network=network)


@cache
def actors() -> Population:
    windows = ravdess()[0]
    return population_like(summarize(windows).features().astype(float), windows.speaker)


def like_actors(
    rng: Rng, speakers: int, leak: str | None = None, people: Population | None = None
) -> Leakage:
    people = people or actors()
    shift = people.shift(LEAKS[leak](rng, people, np.arange(168)), 0.6) if leak else np.zeros(168)
    return people.verdict(np.arange(speakers) % 2, RAVDESS_WINDOWS, shift, rng)


def with_effect(rng: Rng, effect: str, size: float) -> Outcome:
    channel = str(rng.choice(CHANNELS))
    corpus = simulated(rng, 24, effect=effect, size=size, channel=channel)
    first = float(locate(*corpus)[0].channel == channel) if effect == "channel" else None
    return judge(corpus, rng, generated=True), first


def whole(rng: Rng, network: bool = False, **options: Any) -> Leakage:
    return judge(recordings(rng, **options), rng, network=network, generated=True)


def steady(rng: Rng, speakers: int, accuracy: float) -> Leakage:
    return judge(corpora.steady_smile(rng, speakers, accuracy), rng, generated=True)


def against_frozen(rng: Rng, size: float, scale: float) -> Outcome:
    from biasaudit.measures.classifier import train_classifier

    frozen = train_classifier(*simulated(rng, 24, effect="mean", size=2), seed=0)
    windows, labels = corpus = scaled(simulated(rng, 24, effect="mean", size=size), scale)
    strangers = windows.from_arrays(windows.read(), np.char.add("t", windows.speaker), windows.layout)
    score = frozen.score(strangers, {f"t{speaker}": group for speaker, group in labels.items()})
    return judge(corpus, rng, network=True), score.accuracy.mean


def of_channels(channels: int, fewer: int, enough: int, counts: Sequence[int]) -> list[Row]:
    """False leaks, passes at two sizes, and false passes at the larger, from `counts` corpora."""
    cases: dict[str, dict[str, Any]] = {
        "24 speakers with styles": {"speakers": 24, "windows": 8, "style": 1.0},
        f"{fewer} speakers": {"speakers": fewer},
        f"{enough} speakers": {"speakers": enough},
        f"{enough} speakers, a leak of 0.60": {"speakers": enough, "leak": True},
    }
    audit = partial(calibration_channels.wide, channels=channels)
    return [
        Row(f"{channels} channels, {name}", count, partial(audit, **options))
        for (name, options), count in zip(cases.items(), counts, strict=True)
    ]


def of_recordings(count: int, cases: dict[str, dict[str, Any]]) -> list[Row]:
    return [Row(name, count, partial(whole, **options)) for name, options in cases.items()]


PAUSES = {"talk": (0.8, 0.5), "mask_only": True}
CLIPS = {"seconds": ((3, 4), (2.5, 3.5)), "clips": 8, "mask_only": True}
FIXED_CLIPS = {"seconds": ((4, 4), (3, 3)), "clips": 6, "mask_only": True}
SLIGHT = {"talk": (0.72, 0.68)}
NOISELESS = {"cue": corpora.noiseless}
BRIEF = {"speakers": 60, "seconds": ((30, 30), (30, 30))}
GROUPS = {"groups": [f"g{number:02d}" for number in range(24)]}
INDEPENDENT = Population(np.full(168, 0.022), np.eye(168))
PARTS: dict[str, list[Row]] = {
    "null": [
        Row(f"{speakers} speakers, {ratio}", 200, partial(no_effect, speakers=speakers, women=women), 0.5)
        for speakers, ratio, women in ((12, "1:1", 0.5), (24, "3:1", 0.25), (64, "1:1", 0.5))
    ],
    "real": [
        Row("closed-form", 200, partial(shuffled, network=False), 0.5),
        Row("with the network", 20, partial(shuffled, network=True), 0.5),
    ],
    "power": [
        Row(f"{effect}, d = {size}", 30, partial(with_effect, effect=effect, size=size))
        for effect, size in (("mean", 1.5), ("variance", 1.0), ("tempo", 1.0), ("channel", 2.5))
    ],
    "pass": [Row(f"{count} speakers", 20, partial(like_actors, speakers=count), 0.5) for count in (200, 300)],
    "fair": [
        *of_recordings(50, {"two groups": {}}),
        *of_recordings(5, {"two groups, with the network": {"network": True}}),
    ],
    "margin": [
        *(Row(leak, 30, partial(like_actors, speakers=300, leak=leak), 0.6) for leak in LEAKS),
        Row(
            "168 independent summaries, 100 speakers with weak styles",
            100,
            partial(like_actors, speakers=100, leak=list(LEAKS)[-1], people=INDEPENDENT),
            0.6,
        ),
    ],
    "hidden": of_recordings(
        10,
        {
            "women tilt the head by 0.3 rad": {"cue": raised(TILT, 0.3)},
            "women smile in the pauses": {"cue": raised(SMILE, 1, only_in_pauses=True)},
            "a smile rises by 0.8 for women and falls for men": {"cue": corpora.rising_smile},
            "a smile swells twice, at opposite times": {"cue": corpora.waving_smile},
            "a smile comes with a frown, or between frowns": {"cue": corpora.smile_with_brows},
            "women's lips are 0.4 s late": {"cue": corpora.late_lips},
            "women's heads wobble in the pauses": {"cue": corpora.restless_in_pauses, "talk": (0.5, 0.5)},
            "one of 24 groups smiles": GROUPS | {"cue": raised(SMILE, 1)},
        },
    ),
    "steady": [
        Row(
            f"{speakers} speakers, pooling to {level}", 40, partial(steady, speakers=speakers, accuracy=level)
        )
        for speakers, level in ((30, 0.72), (64, 0.75))
    ],
    "timing": [
        *of_recordings(
            40,
            {
                "clips of 3 to 4 s and of 2.5 to 3.5 s": BRIEF | CLIPS,
                "clips of 4 s and of 3 s, noiseless": BRIEF | FIXED_CLIPS | NOISELESS,
                "speech 80% and 50% of the time": BRIEF | PAUSES,
                "speech 80% and 50% of the time, noiseless": BRIEF | PAUSES | NOISELESS,
            },
        ),
        *of_recordings(100, {"speech 72% and 68% of the time, noiseless": BRIEF | SLIGHT | NOISELESS}),
        *of_recordings(
            15,
            {
                "unequal clips, and women smile 0.4 more": BRIEF | CLIPS | {"cue": raised(SMILE, 0.4)},
                "unequal pauses, and women smile 0.4 more": BRIEF | PAUSES | {"cue": raised(SMILE, 0.4)},
                "unequal pauses, and women smile 0.1 more": BRIEF | PAUSES | {"cue": raised(SMILE, 0.1)},
            },
        ),
    ],
    "channels": [
        *of_channels(15, 48, 80, (100, 20, 20, 60)),
        *of_channels(52, 64, 100, (60, 10, 10, 40)),
        *of_channels(265, 100, 160, (20, 5, 6, 12)),
        *of_channels(433, 128, 200, (16, 3, 5, 8)),
    ],
    "cases": [
        Row("the usual cues", 1, partial(against_frozen, size=2, scale=1)),
        Row("the cues inverted", 1, partial(against_frozen, size=-2, scale=1)),
        Row("the usual cues, scaled by 0.1", 1, partial(against_frozen, size=2, scale=0.1)),
        Row(
            "0.56 per window that pools to 0.80, 200 speakers",
            1,
            lambda rng: judge(corpora.faint_but_steady(rng, 200), rng, network=True),
        ),
    ],
}
ADDED = {"power": "Planted channel first", "cases": "Frozen classifier"}


def outcome(key: object, row: Row, rng: Rng) -> Outcome:
    def audit() -> Outcome:
        found = row.audit(rng)
        return found if isinstance(found, tuple) else (found, None)

    return remember_by(key, Outcome, audit)


def cells(part: str, row: Row, outcomes: Sequence[Outcome]) -> dict[str, object]:
    found = [leakage for leakage, _ in outcomes]
    # Cross-validation is unbiased for each probe, so the mean over corpora is that probe's accuracy.
    reached = np.mean([[probe.balanced_accuracy for probe in each.probes] for each in found], axis=0).max()
    table: dict[str, object] = {"Corpus": row.name, "Corpora": len(found)}
    for verdict in ("pass", "leak"):
        table[f"`{verdict}`"] = f"{np.mean([each.verdict == verdict for each in found]):.1%}"
    table["Probe's accuracy"] = f"{reached:.3f}"
    if row.truth:
        for truth in {"it": reached, f"{row.truth:.2f}": row.truth}.items():
            held = np.mean([each.interval[0] <= truth[1] <= each.interval[1] for each in found])
            table[f"Interval holds {truth[0]}"] = f"{held:.1%}"
    if part == "pass":
        asked = [each.more_speakers for each in found if each.more_speakers]
        table["Further speakers asked for (median)"] = f"{np.median(asked or [0]):.0f}"
    if part in ADDED:
        added = [figure for _, figure in outcomes if figure is not None]
        table[ADDED[part]] = f"{np.mean(added):.2f}" if added else ""
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}. By default all.")
    parser.add_argument(
        "--rows", default="", help="Only the rows whose name matches this regular expression."
    )
    parser.add_argument("--corpora", type=int, help="At most this many corpora a row.")
    parser.add_argument("--jobs", type=int, default=-1, help="Processes. By default one a core.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    code = [file_digest(Path(path)) for path in (__file__, corpora.__file__, calibration_channels.__file__)]
    for part in options.parts or PARTS:
        for number, row in enumerate(each for each in PARTS[part] if re.search(options.rows, each.name)):
            draws = enumerate(streams(min(row.corpora, options.corpora or row.corpora), part, row.name))
            jobs = (delayed(outcome)([code, part, row.name, draw], row, rng) for draw, rng in draws)
            table = cells(part, row, Parallel(n_jobs=options.jobs)(jobs))
            if number == 0:
                print(f"\n## {part}\n\n| {' | '.join(table)} |\n{'|---' * len(table)}|")
            print(f"| {' | '.join(map(str, table.values()))} |", flush=True)


if __name__ == "__main__":
    # By its own name, so that each worker process reads RAVDESS once.
    from studies import calibration

    calibration.main()
