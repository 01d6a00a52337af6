import numpy as np
import pytest
from statsmodels.stats.power import TTestPower
from typer.testing import CliRunner

from biasaudit.cli import app
from biasaudit.core.errors import InputError
from biasaudit.studies.crossed import effect_on_new_scenes, planning_variances
from biasaudit.studies.planning import TYPICAL, Basis, chance, participants_needed, plan_study, typical
from biasaudit.studies.results.ratings import Variances
from tests.studies.simulated import one_condition_each, simulate_panel


def test_scenes_that_do_not_vary_leave_the_power_of_a_paired_t_test():
    parts = Variances(participant=100, scene=0, rating=0)
    assert chance("these clips", 5, parts, 20, 4) == pytest.approx(
        TTestPower().power(0.5, 20, 0.025, alternative="larger")
    )
    # The textbook's 34 pairs for d = 0.5, and 27 for one side.
    basis = Basis("", {"condition": parts})
    assert [participants_needed(goal, 5, basis, 4) for goal in ("these clips", "no worse")] == [34, 27]


def test_a_planned_study_succeeds_four_times_in_five():
    size, rng = participants_needed("new scenes", 13, typical(), 20), np.random.default_rng(0)
    panels = (
        simulate_panel(rng, participants=size, scenes=(10, 10), means=(50, 63), spreads=TYPICAL)
        for _ in range(400)
    )
    assert np.mean([effect_on_new_scenes(panel).p < 0.05 for panel in panels]) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("between", [False, True])
def test_a_large_pilot_gives_back_the_simulators_variances(between):
    panel = simulate_panel(
        np.random.default_rng(0), participants=1000, scenes=(300, 300), means=(50, 50), spreads=TYPICAL
    )
    found = planning_variances(one_condition_each(panel, (500, 500)) if between else panel)
    for effect, expected in typical(between=between).variances.items():
        assert dict(found[effect]) == pytest.approx(dict(expected), rel=0.15)


def test_no_number_of_participants_makes_up_for_few_scenes():
    assert participants_needed("new scenes", 5, typical(), 4) is None
    assert participants_needed("gender gap", 50, typical(), 8) is None


def test_the_plan_follows_the_scale():
    def table(**options):
        return plan_study(**options).split("\n\n")[1]

    assert table(effect=0.2, margin=0.4, scale=(1, 5)) == table(effect=5, margin=10)


def test_a_pilot_with_no_variances_plans_for_its_own_scenes(clean):
    assert "\n    80  " in plan_study(effect=5, pilot=clean)
    analyses = [analysis.model_copy(update={"variances": {}}) for analysis in clean.analyses]
    text = plan_study(effect=5, pilot=clean.model_copy(update={"analyses": analyses}))
    assert "for the same scenes only" in text and "\n    80  " not in text


def test_the_command_plans_from_a_pilots_file(clean, tmp_path):
    (tmp_path / "study.json").write_text(clean.model_dump_json(), encoding="utf-8")
    done = CliRunner().invoke(app, ["power", "--pilot", str(tmp_path / "study.json"), "--margin", "5"])
    assert done.stdout == plan_study(margin=5, pilot=clean) + "\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --effect"),
        ({"effect": 5, "scale": (1, 5)}, "The effect is 5. Give it in points of the scale of 1 to 5"),
        ({"margin": float("nan")}, "The margin is nan"),
        ({"effect": 1, "scale": (5, 1)}, "lower end first"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan_study(**options)
