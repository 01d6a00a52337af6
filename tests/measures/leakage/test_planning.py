import numpy as np
import pytest

from biasaudit.core import parallel
from biasaudit.core.errors import InputError
from biasaudit.measures.leakage import planning
from biasaudit.measures.leakage.equivalence import EquivalenceTests
from biasaudit.measures.leakage.evidence import weigh
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.population import Population, as_real
from biasaudit.measures.leakage.probing import ProbeTest, Probing
from biasaudit.measures.leakage.spaces import Features
from biasaudit.report.plans import labelled_plan

PEOPLE = Population(np.full(12, 0.2), np.eye(12))


def rows_of(values, classes):
    names = [f"{number:03d}" for number in range(len(classes))]
    labels = {name: "ab"[own] for name, own in zip(names, classes, strict=True)}
    return Features(values, Panel.gather(np.repeat(names, 8), labels), 6)


def test_a_shuffle_is_judged_as_it_would_be_if_it_were_real():
    classes = np.arange(120) % 2
    values = PEOPLE.draw(classes, 8, np.zeros(12), np.random.default_rng(0))
    test = ProbeTest.run(rows_of(values, classes), Probing(shuffles=7))
    shuffled = [weigh(as_real(test, each), (), EquivalenceTests(test.features, 0.1, 0)) for each in range(8)]
    assert any(each.planting for each in shuffled[1:])
    for labelling, found in zip(test.labellings, shuffled, strict=True):
        features = rows_of(values, labelling)
        real = weigh(ProbeTest.run(features, Probing(shuffles=7)), (), EquivalenceTests(features, 0.1, 0))
        assert (found.upper_bound, found.steady_bound) == pytest.approx(
            (real.upper_bound, real.steady_bound), abs=2e-3
        )
        if real.planting:
            assert found.planting.stronger == pytest.approx(real.planting.stronger, abs=0.1)


def test_a_search_moves_on_only_when_no_further_draw_could_reach_four_in_five():
    assert not planning.falls_short([0] * 6, 30) and planning.falls_short([1] + [0] * 7, 30)
    assert not planning.falls_short([0.75, 0.5], 4) and planning.falls_short([0.5, 0.5], 4)


def test_a_share_depends_neither_on_the_other_sizes_nor_on_the_cores(monkeypatch):
    monkeypatch.setattr(planning, "typical_population", lambda style: PEOPLE)
    options = {"clips": 4, "accuracy": 0.66, "margin": 0.2}
    both = planning.plan(speakers=[12, 40], **options)
    monkeypatch.setattr(parallel, "MOST_WORKERS", 1)
    assert planning.plan(speakers=[40], **options).rows == both.rows[1:]
    assert 0 < both.rows[1].passes < 1 and both.rows[1].finds > both.rows[0].finds


@pytest.mark.parametrize("first", [12, 32, 256, 768])
def test_skipped_sizes_get_no_share_and_change_no_answer(first, monkeypatch):
    tried = {}

    def chance_of(self, verdict, speakers):
        if verdict == "leak":
            return 1.0
        return tried.setdefault(speakers, 1.0 if speakers > first else 0.5 * (speakers == first))

    monkeypatch.setattr(planning._Simulation, "chance_of", chance_of)
    found = planning.plan()
    assert found.speakers_to_pass == planning.SIZES[planning.SIZES.index(first) + 1]
    shown = {row.speakers: row.passes for row in found.rows if row.passes is not None}
    assert shown[first] == 0.5 and shown.items() <= tried.items()


def test_values_whose_squares_overflow_are_refused_and_do_not_pass_as_constant():
    classes = np.arange(12) % 2
    with pytest.raises(InputError, match="too large"):
        PEOPLE.verdict(classes, 2, np.full(12, 1e20), np.random.default_rng(0))


def test_a_share_reads_as_four_in_five_only_if_it_is_enough(monkeypatch):
    shares = {12: (0.79, 0.8), 16: (0.82, 0.78)}
    monkeypatch.setattr(planning, "each", lambda work, items, *_, **__: list(map(work, items)))
    monkeypatch.setattr(planning._Simulation, "_outcome", lambda _, __, size, draw: shares[size][draw % 2])
    found = planning.plan(speakers=[12, 16])
    assert [line.split()[1] for line in labelled_plan(found).splitlines()[2:4]] == ["79%", "80%"]
    assert found.speakers_to_pass == 16
