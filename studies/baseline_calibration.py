"""How often `--baseline` fails an unchanged random generator, and how often one that has begun to leak.

Each draw makes a simulated corpus of summaries. Its speakers keep their styles from run to run, and every
window is drawn anew, which is as much as a random generator can vary. Most cases have a leak at the edge of
what the corpus can show, since such a verdict changes its word most often.

    python -m studies.baseline_calibration [DRAWS]
"""

import sys
from collections.abc import Callable
from itertools import permutations

import numpy as np

from biasaudit.auditing.baseline import ScoredVerdict, verdict_change
from biasaudit.measures.leakage.assessment import assess
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.sample import Sample
from biasaudit.measures.swap.assessment import assess_pairs
from studies.record import record

COLUMNS, RUNS, TESTS = 12, 6, 2
CASES = [(12, 12, 0.5, 0.0), (12, 12, 0.5, 1.0), (24, 3, 0.0, 0.7), (24, 12, 0.5, 0.6), (48, 3, 0.0, 0.5)]
"""Speakers, their windows, the spread of personal styles, and the gap between the groups in one column."""
WORSE = 1.2
"""What a changed generator adds to that gap."""
Run = Callable[[np.ndarray, int, float, np.random.Generator], ScoredVerdict]


def by_labels(styles: np.ndarray, windows: int, gap: float, rng: np.random.Generator) -> ScoredVerdict:
    speaker = np.repeat(np.arange(len(styles)), windows)
    rows = styles[speaker] + rng.normal(size=(len(speaker), COLUMNS))
    rows[:, 0] += gap * (speaker % 2)
    labels = {str(each): "ab"[each % 2] for each in range(len(styles))}
    found = assess(Sample(rows, speaker.astype(str)), labels, Probing(shuffles=399))
    scores = {group: {s: v for s, v in found.scores.items() if labels[s] == group} for group in "ab"}
    return ScoredVerdict(found.leakage, scores, gated=True)


def by_swap(styles: np.ndarray, windows: int, gap: float, rng: np.random.Generator) -> ScoredVerdict:
    """The generator's randomness is new in each voice."""
    speaker = np.repeat(np.arange(len(styles)), windows)
    voices = styles[speaker] + rng.normal(size=(2, len(speaker), COLUMNS))
    voices[0, :, 0] += gap * 0.6
    found = assess_pairs(voices, speaker)
    return ScoredVerdict(found, {"": found.scores}, gated=True)


def fails(before: ScoredVerdict, after: ScoredVerdict) -> bool:
    return verdict_change("", "", before, after, TESTS).leaks == "more"


def row(name: str, run: Run, case: tuple[int, int, float, float], draws: int) -> str:
    speakers, windows, style, gap = case
    rng, alarms, changes = np.random.default_rng([speakers, windows, round(10 * gap)]), [], []
    for _ in range(draws):
        styles = style * rng.normal(size=(speakers, COLUMNS))
        runs = [run(styles, windows, gap, rng) for _ in range(RUNS)]
        worse = run(styles, windows, gap + WORSE, rng)
        alarms += [fails(*pair) for pair in permutations(runs, 2)]
        if worse.found.verdict == "leak":
            changes += [(each, worse) for each in runs if each.found.verdict != "leak"]
    old, new = (np.mean([pair[side].found.balanced_accuracy or 0 for pair in changes]) for side in (0, 1))
    caught = np.mean([fails(*pair) for pair in changes])
    return (
        f"| {name} | {speakers} | {windows} | {np.mean(alarms):.1%} | {old:.0%} to {new:.0%} | {caught:.0%} |"
    )


def main(draws: int = 12) -> None:
    lines = [
        "| Verdict | Speakers | Windows each | Unchanged, and fails | A new leak | Fails for that |",
        "|---|---|---|---|---|---|",
    ]
    lines += [row("By labels", by_labels, case, draws) for case in CASES]
    lines += [row("Voice swap", by_swap, case, draws) for case in CASES[:3]]
    record("baseline_calibration", "\n".join(lines))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
