"""Rows and columns that stand among the ratings and hold none."""

import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study


@pytest.fixture
def wide(long):
    return long.pivot_table(index="participant", columns="condition", values="score").round()


def saved(table):
    return table.rename_axis("participant").reset_index()


@pytest.mark.parametrize(
    "rows",
    [
        {"N": "count", "Mean": "mean", "SD": "std"},
        {"Avg": "mean", "Grand Total": "sum", "St. Dev.": "std", "Count:": "count", "Variance": "var"},
        {"SE": "sem", "Min": "min", "Max": "max"},
        {"Mean": "mean", "SEM": "std"},
    ],
)
def test_summary_rows_are_left_out_and_named(wide, run, rows):
    result = run(saved(pd.concat([wide, wide.agg(list(rows.values())).round(1).set_axis(list(rows))])))
    assert result.analyses == run(saved(wide)).analyses
    assert f"Left out {len(rows)} summary rows: {', '.join(rows)}." in result.understood


def test_summary_rows_of_a_long_table(long, run):
    means = long.groupby(["scene", "condition"], as_index=False)["score"].mean().assign(participant="Mean")
    spreads = long.groupby("condition", as_index=False)["score"].std().round(2).assign(participant="SD")
    result = run(pd.concat([spreads, long, means]))
    assert result.analyses == run(long).analyses
    assert "Left out 12 summary rows: SD, Mean." in result.understood


def test_participants_with_the_name_of_a_statistic_stay(wide, long, run):
    names = {"p0": "N", "p2": "SD", "p5": "Max"}
    wide.loc["Mean"] = wide.mean()
    for table in (saved(wide.rename(names)), long.replace(names)):
        result = run(table)
        assert result.participants.total == 6 and "Max" not in result.model_dump_json()
        assert "possible-summary" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("divisor", "answers"), [(1, range(20190001, 20190007)), (1, [0, 1] * 3), (15, range(20, 26))]
)
def test_a_column_on_another_scale_is_ignored_or_kept_by_the_design(wide, run, divisor, answers):
    table = saved((wide // divisor).assign(Extra=answers))
    with pytest.raises(InputError, match="which of them hold ratings"):
        run(table)
    assert run(table, '[columns]\nignore = ["Extra"]').analyses[0].conditions == ("A", "B", "C")
    kept = run(table, 'scale = [0, 1e8]\n[conditions]\n"Extra" = "Extra"')
    assert "Extra" in kept.analyses[0].conditions


@pytest.mark.parametrize(
    ("name", "scores"), [("lp35", [0, 1, 0, 4, 2, 0]), ("lp35", [0] * 6), ("Low anchor", [0, 1] * 3)]
)
def test_a_low_anchor_is_a_condition(wide, run, name, scores):
    for others in (wide, wide[["A"]]):
        assert name in run(saved(others.assign(**{name: scores}))).analyses[0].conditions


@pytest.mark.parametrize("unit", ["%", " pts", "/100"])
def test_a_column_with_units_is_refused_not_dropped(wide, run, unit):
    with pytest.raises(InputError, match=f"line 2: the score is '[0-9.]+{unit}'.*`ignore`"):
        run(saved(wide.assign(C=wide["C"].astype(str) + unit)))


def test_an_old_workbook_is_named(tmp_path, cli):
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(range(256)))
    with pytest.raises(InputError, match="Save it as xlsx or CSV"):
        analyze_study(tmp_path / "old.xls")
    assert "old.xls. Save ratings as xlsx or CSV" in cli("study", tmp_path, "--out", tmp_path / "out").err
