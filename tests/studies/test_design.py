import re
from pathlib import Path

import pytest

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study
from biasaudit.studies.design import load_design

PAPER = Path(__file__).parents[2] / "studies" / "fairgendergen.toml"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("scal = [0, 100]", "scal is not a known key. Did you mean 'scale'"),
        ("[screening]\nclip_second = 3", "Did you mean 'clip_seconds'"),
        ('[scenes]\ns0 = {gendre = "f"}', "Did you mean 'gender'"),
        ("[screening]\nscale = [0, 100]", "Move it above the first"),
        ("margin = 5", r"Move it under \[no_worse\]"),
        ("scale = [100, 0]", "lower end first"),
        ('scale = "0-100"', r"Write it as scale = \[0, 100\]"),
        ("version = 2", "version 2.*Upgrade"),
        ("title = unquoted", "not valid TOML.*line 1"),
        ('[screening]\nunmoved = "drop"', "'flag' or 'exclude'"),
        ('[screening]\nexclude = ["p9"]', "no participant has that id"),
        ('[no_worse]\npairs = [["A", "B"]]', "need a margin"),
        ("[no_worse]\nmargin = 100", "every condition would pass"),
        ('[no_worse]\nmargin = 5\npairs = ["A", "B"]', "Write it as pairs"),
        ('[no_worse]\nmargin = 5\npairs = [["A", "D"]]', "'D' in .no_worse.*There are: A, B, C"),
        ('[no_worse]\nmargin = 5\npairs = [["A", "a"]]', "with itself"),
        ('[conditions]\nA = "x"\na = "y"', "names a twice"),
        ('[conditions]\nA = "B"', "gives A the name 'B'"),
        ('[scenes]\ns00 = "female"', "Did you mean 's0'"),
        ('[scenes]\ns0 = "female"', "not for s1, s2"),
        ('[scenes]\ns0 = "female"\ns1 = "femal"\ns2 = "male"', "'femal'.*Did you mean 'female'"),
        ('trials = ["t*"]', "fits none"),
        ('skip_trials = ["s*"]', "leaves out every rating"),
    ],
)
def test_slips_get_a_clear_error(long, run, toml, message):
    with pytest.raises(InputError, match=message):
        run(long, toml)


def test_the_design_names_orders_and_picks(long, run):
    result = run(long, 'skip_trials = "s2"\nskip_conditions = ["b"]\n[conditions]\nc = "New"\nA = "Old"')
    (analysis,) = result.analyses
    assert (analysis.conditions, analysis.scenes) == (("New", "Old"), ("s0", "s1"))
    assert (
        pytest.approx(run(long.query("scene != 's2' and condition != 'B'")).anova[0].F) == result.anova[0].F
    )
    assert sum("as the design says" in note for note in result.understood) == 2


def test_the_manuals_design_is_valid(tmp_path):
    manual = (PAPER.parents[1] / "docs" / "studies.md").read_text(encoding="utf-8")
    (tmp_path / "design.toml").write_text(manual.split("```toml")[1].split("```")[0])
    design = load_design(tmp_path / "design.toml")
    assert (design.missing, design.scenes["scene2_mic2"].seconds) == (("-1", "skipped"), 28)


def test_options_override_the_design(long, run):
    assert run(long, "[no_worse]\nmargin = 5", margin=8).margin.points == 8


def test_a_planned_pair_on_different_scenes_is_compared_by_the_model(long, run):
    table = long.query("(scene == 's0' and condition != 'A') or (scene != 's0' and condition != 'C')")
    plan = '[no_worse]\nmargin = 5\npairs = [["A", "C"]]'
    (analysis,) = run(table, plan).analyses
    assert analysis.margin_tests[0].difference == analysis.mixed.contrasts[1].difference
    with pytest.raises(InputError, match="share no criterion"):
        run(table.assign(criterion=table["scene"]), plan)


def test_the_papers_design_works_once_its_names_are_filled_in(small_study, clean, tmp_path):
    with pytest.raises(InputError, match=r"FILL_IN_facegen.*There are: m1, m2, real"):
        analyze_study(small_study[0], design=PAPER)
    names = iter(["real", "m1", "m2", *(f"scene{number}_talk" for number in range(1, 5))])
    (tmp_path / "design.toml").write_text(re.sub(r"FILL_IN_\w+", lambda _: next(names), PAPER.read_text()))
    result = analyze_study(small_study[0], design=tmp_path / "design.toml")
    assert result.analyses[1].conditions == ("Ground truth", "FaceGen", "FairGenderGen")
    assert result.anova == clean.anova
