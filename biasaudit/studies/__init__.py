"""Rating studies: from the files of a rating interface to an analysis.

Only this package imports pingouin, which is licensed under the GPL, and only once a study is analyzed.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from biasaudit.core.progress import watched
from biasaudit.studies.results.study import StudyResult

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["StudyResult", "analyze_study"]

PathLike = str | os.PathLike[str]


@watched()
def analyze_study(
    paths: "PathLike | Sequence[PathLike] | pd.DataFrame",
    *,
    design: PathLike | None = None,
    participant: str | None = None,
    condition: str | None = None,
    score: str | None = None,
    scene: str | None = None,
    criterion: str | None = None,
    rows_per_participant: int | None = None,
    scale: tuple[float, float] | None = None,
    margin: float | None = None,
) -> StudyResult:
    """Read, screen and analyze the ratings in files, folders or a DataFrame.

    `design` is a TOML file, which the other options override. `participant`, `condition`, `score`, `scene`
    and `criterion` name columns. `margin` is the largest difference that does not matter, in points.
    Where each excluded or flagged participant stands in the files is logged, and kept out of the result.
    Where a table can be read in more than one way, the `InputError` has a design file's text as `starter`.
    """
    import pandas as pd

    from biasaudit.studies.design import load_design
    from biasaudit.studies.study import run_study

    columns = {
        "participant": participant,
        "condition": condition,
        "score": score,
        "scene": scene,
        "criterion": criterion,
        "rows_per_participant": rows_per_participant,
    }
    plan = load_design(None if design is None else Path(design), columns=columns, scale=scale, margin=margin)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources = given if isinstance(given, pd.DataFrame) else [Path(path) for path in given]
    return run_study(sources, plan)
