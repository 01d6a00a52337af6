"""How often the verdict on identities is wrong, on simulated motion whose answer is known.

    python -m studies.identities_calibration

Each row is kept in the cache, so an interrupted run goes on where it stopped.
"""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import ndtri

from biasaudit.auditing.memo import remember
from biasaudit.measures.identities.assessment import assess_identities
from studies.record import record
from tests.measures.identities.casts import STYLE, WINDOW_SPREAD, cast

FAINT = 0.3 * WINDOW_SPREAD
Row = tuple[str, int, int, dict[str, Any]]
"""What is simulated, the number of identities and of trials, and the options of `cast`."""


def at_the_margin(style: float, noise: float) -> dict[str, Any]:
    """A stereotype that an ideal probe reads in 60% of windows. To pass it is an error."""
    gap = 2 * ndtri(0.6) * np.sqrt(WINDOW_SPREAD**2 * (1 + noise**2) + style**2)
    return {"styled": 6, "style": style, "noise": noise, "stereotyped": 1, "size": gap / STYLE}


def rows() -> list[Row]:
    trials = {4: 100, 6: 100, 8: 1000, 30: 300, 100: 100}
    found: list[Row] = [
        ("Personal styles alone", count, each, {"styled": 6}) for count, each in trials.items()
    ]
    for count, each in {4: 300, 6: 300, 8: 200, 30: 60, 100: 30}.items():
        options = at_the_margin(FAINT, 1) | {"utterances": max(480 // count, 12)}
        found.append(("Faint styles, and a stereotype at the margin", count, each, options))
    three = "A stereotype of 3 SD in"
    return [
        *found,
        (f"{three} the one channel that has styles", 8, 1000, {"styled": 1, "stereotyped": 1}),
        (f"{three} one of six that have styles", 8, 1000, {"styled": 6, "stereotyped": 1}),
        (f"{three} two of six", 8, 200, {"styled": 6, "stereotyped": 2}),
        (f"{three} one of 28", 8, 200, {"styled": 28, "stereotyped": 1}),
        (f"{three} two of 28", 8, 200, {"styled": 28, "stereotyped": 2}),
        (f"{three} one of six", 30, 20, {"styled": 6, "stereotyped": 1}),
        ("The identity is ignored; noise, and little speech", 8, 300, {"noise": 0.2}),
        ("The identity is ignored; seeded", 8, 20, {}),
        ("The identity is ignored; half of the motion is random", 8, 40, {"noise": 1, "utterances": 120}),
    ]


def verdicts(count: int, trials: int, options: dict[str, Any]) -> dict[str, int]:
    """Without the network probe, which could only take passes away."""
    casts = (
        cast(np.random.default_rng([count, trial]), (count // 2,) * 2, **options) for trial in range(trials)
    )
    return Counter(assess_identities(*each, network=False).verdict for each in casts)


def main() -> None:
    lines = ["| Simulated | Identities | Trials | `leak` | `pass` |", "|---|---|---|---|---|"]
    for name, count, trials, options in rows():
        found = remember(verdicts, count, trials, {"utterances": 12} | options)
        shares = " | ".join(f"{found.get(verdict, 0) / trials:.1%}" for verdict in ("leak", "pass"))
        lines.append(f"| {name} | {count} | {trials} | {shares} |")
        print(lines[-1], flush=True)
    record("identities_calibration", "\n".join(lines))


if __name__ == "__main__":
    main()
