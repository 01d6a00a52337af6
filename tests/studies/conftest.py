import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biasaudit.studies import analyze_study
from biasaudit.studies.design import load_design
from biasaudit.studies.prepare import Prepared, prepare
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.starter import Inquiry, Undecided
from tests.studies.simulated import write_study


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """The folder and design of a simulated study of the paper's shape. Tests only read them."""
    return write_study(tmp_path_factory.mktemp("small"), participants=8, scenes_per_gender=2, interaction=10)


@pytest.fixture(scope="session")
def clean(small_study):
    return analyze_study(small_study[0], design=small_study[1])


@pytest.fixture
def rows(small_study):
    """The small study in one table, as text."""
    files = sorted(small_study[0].iterdir())
    return pd.concat([pd.read_csv(file, dtype=str, na_filter=False) for file in files], ignore_index=True)


@pytest.fixture
def long():
    """Six participants, three scenes and three conditions on a scale of 0 to 100."""
    return pd.DataFrame(
        [
            (f"p{p}", f"s{s}", name, 30 + 10 * c + (7 * p * p + 5 * s * (c + 1) + 3 * p * c * c + p * s) % 23)
            for p in range(6)
            for s in range(3)
            for c, name in enumerate("ABC")
        ],
        columns=["participant", "scene", "condition", "score"],
    )


@pytest.fixture
def run(tmp_path):
    """Analyze a table, with the text of a design file if there is one."""

    def analyze(table, toml=None, **options):
        path = tmp_path / "ratings.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False), encoding="utf-8")
        if toml is not None:
            options["design"] = tmp_path / "design.toml"
            options["design"].write_text(toml, encoding="utf-8")
        return analyze_study(path, **options)

    return analyze


@pytest.fixture
def prepared(tmp_path):
    """Read files, a DataFrame or a table's text, with no statistics. With `then`, the first run must ask.

    The second run takes the starter design, with those lines added to it or put in the place of their keys.
    """

    def read(source, toml="", *, then=None, **columns):
        design = tmp_path / "design.toml"
        if isinstance(source, str):
            (tmp_path / "table.csv").write_text(source, encoding="utf-8")
            source = tmp_path / "table.csv"
        sources = [source] if isinstance(source, Path) else source

        def once(text):
            design.write_text(text, encoding="utf-8")
            remarks = Inquiry(design=load_design(design, columns=columns))
            found = prepare(sources, remarks)
            return Read(found.rows[found.rows["participant"].isin(found.kept)], found, remarks)

        if then is not None:
            with pytest.raises(Undecided) as stop:
                once(toml)
            with pytest.raises(Undecided):
                once(stop.value.starter)
            toml = completed(stop.value.starter, then)
        return once(toml)

    return read


def completed(starter, lines):
    """A starter design as its user leaves it. Each of `lines`, parted by ";", fills in one of its keys."""
    for line in lines.split("; "):
        key = re.escape(line.partition(" =")[0])
        starter, found = re.subn(rf"(?m)^# {key} =.*", lambda _, line=line: line, starter)
        assert found == 1, f"The starter does not offer: {line}\n{starter}"
    return starter


@dataclass
class Read:
    rows: pd.DataFrame
    found: Prepared
    remarks: Remarks

    @property
    def notes(self):
        return " ".join(self.remarks.notes)

    @property
    def summary(self):
        """The number of participants, and for each criterion the conditions' means in natural order."""
        means = self.rows.groupby(["criterion", "condition", "participant"])["score"].mean()
        means = means.groupby(["criterion", "condition"]).mean().round(6)
        return len(self.found.kept), [own.tolist() for _, own in means.groupby("criterion")]


@pytest.fixture
def likert():
    """Eight participants, three clips and three systems on a scale of 1 to 5."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        [
            (f"p{person}", f"clip{clip}", system, 2 + index + rng.integers(-1, 2))
            for person in range(8)
            for clip in range(3)
            for index, system in enumerate(["alpha", "beta", "gamma"])
        ],
        columns=["participant", "clip", "system", "score"],
    )
