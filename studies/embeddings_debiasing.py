"""What each debiaser hides and costs on real face descriptors.

    python -m studies.embeddings_debiasing [FILE]

In each of three splits, half of the identities fit a method, and the probes and the pairs use the other half.
FILE defaults to faces/lfw-dlib128.npz under BIASAUDIT_TEST_DATA, where 0 is female and 1 male.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

from biasaudit.embeddings import AGD, LEACE, CorrPCA, Descriptors, Transport, read_descriptors
from biasaudit.embeddings.debias import fit
from biasaudit.embeddings.probes import assess_descriptors
from biasaudit.embeddings.verification import verify
from studies.measured import measured
from studies.record import record

SPLITS = 3
FPR = 1e-3


def figures(data: Descriptors, seed: int) -> dict[str, object]:
    leakage, point = assess_descriptors(data, seed=seed).leakage, verify(data).at(FPR)
    return {
        "Verdict": leakage.verdict,
        "Gender read, %": 100 * measured(leakage.balanced_accuracy),
        "True matches found, %": 100 * measured(point.tpr).value,
        "False matches, women over men": measured(point.contrasts[0].fpr_ratio).value,
    }


def on_split(data: Descriptors, seed: int) -> Iterator[dict[str, object]]:
    half = data.split(0.5, seed)
    fitting, held_out = data.select(half), data.select(~half)
    yield {"Method": "None", **figures(held_out, seed)}
    for method in (CorrPCA(), LEACE(), AGD(random_state=seed), Transport()):
        values = fit(make_pipeline(method), fitting).transform(held_out.values)
        yield {
            "Method": f"`{type(method).__name__.lower()}`",
            **figures(replace(held_out, values=values), seed),
        }


def cell(values: pd.Series) -> str:
    """The verdicts that occur, or the range of a figure."""
    if values.name == "Verdict":
        return ", ".join(f"`{verdict}`" for verdict in values.unique())
    return f"{values.min():.1f} to {values.max():.1f}"


def main(file: Path) -> None:
    data = read_descriptors(file)
    rows = pd.DataFrame([row for seed in range(SPLITS) for row in on_split(data, seed)])
    lines = [list(rows.columns), ["---"] * len(rows.columns)]
    for method, own in rows.groupby("Method", sort=False):
        lines.append([method, *(cell(own[column]) for column in rows.columns[1:])])
    record("debiasers", "\n".join(f"| {' | '.join(line)} |" for line in lines))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else f"{os.environ['BIASAUDIT_TEST_DATA']}/faces/lfw-dlib128.npz"))
