import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from biasaudit.embeddings import AGD, LEACE, TPE, CorrPCA, Descriptors, Transport
from biasaudit.embeddings.debias import fit
from biasaudit.embeddings.debiasers import agd_training
from biasaudit.embeddings.debiasers.adversary import Ensemble
from biasaudit.embeddings.verification import verify

BRIEF = {"episodes": 1, "identity_steps": 1, "map_steps": 1, "ensemble_steps": 1, "member_steps": 1}


def halves(data):
    half = data.split(0.5, 0)
    return data.select(half), data.select(~half)


def reads(probe, values, data):
    half = data.split(0.5, 1)
    return probe.fit(values[half], data.group[half]).score(values[~half], data.group[~half])


@pytest.mark.filterwarnings("ignore:TPE found no triplets")
@pytest.mark.parametrize(
    "method", [AGD(**BRIEF), CorrPCA(), LEACE(), TPE(), Transport()], ids=lambda m: type(m).__name__
)
def test_scikit_learns_estimator_checks(method):
    outcomes = check_estimator(method, on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


@pytest.mark.parametrize("groups", [2, 3])
@pytest.mark.parametrize(
    "method", [AGD(**BRIEF), CorrPCA(), LEACE(), Transport()], ids=lambda m: type(m).__name__
)
def test_linear_leaks_go_in_a_pipeline_with_tpe(method, groups, faces):
    fitting, unseen = halves(faces(people=1200, images=2, groups=groups))
    assert reads(LogisticRegression(), unseen.values, unseen) > 0.95
    pipeline = make_pipeline(method, TPE(steps=2))
    pipeline.fit(fitting.values, fitting.group, tpe__identity=fitting.identity)
    assert reads(LogisticRegression(), pipeline.transform(unseen.values), unseen) < 1 / groups + 0.09


def test_corrpca_drops_the_correlated_components_and_keeps_the_mean(faces):
    data = faces(people=300)
    pca = PCA().fit(values := data.values.astype(float))
    scores = pca.transform(values)
    scores[:, [abs(spearmanr(score, data.group).statistic) > 0.1 for score in scores.T]] = 0
    assert CorrPCA().fit_transform(values, data.group) == pytest.approx(pca.inverse_transform(scores))


def test_leace_is_the_librarys_and_erases_a_rare_group_at_any_scale(faces):
    data = faces()
    values = torch.tensor(data.values).double()
    expected = LeaceEraser.fit(values, torch.tensor(data.group), constrain_cov_trace=False)(values).numpy()
    assert LEACE().fit_transform(values.numpy(), data.group) == pytest.approx(expected, abs=1e-3)
    tiny, rare = np.random.default_rng(0).normal(size=(5000, 4)) * 1e-6, np.arange(5000) < 5
    erased = LEACE().fit_transform(tiny, rare)
    assert erased[rare].mean(0) == pytest.approx(erased[~rare].mean(0), abs=1e-14)


def test_transport_removes_the_spread_that_leace_leaves(faces):
    fitting, unseen = halves(faces(people=2400, images=2, stretch=3, shift=6))
    probe = QuadraticDiscriminantAnalysis(reg_param=0.01)
    erased, moved = (
        fit(make_pipeline(method), fitting).transform(unseen.values)
        for method in (LEACE(), Transport(1.0, shrinkage=0))
    )
    assert reads(probe, moved, unseen) < 0.65 < 0.85 < reads(probe, erased, unseen)
    seen = fit(make_pipeline(Transport(1.0, shrinkage=0)), fitting).transform(fitting.values)
    women, men = (np.cov(seen[fitting.group == group].T) for group in (0, 1))
    assert np.abs(women - men).max() < 0.05 * women.max()


def test_the_adversary_removes_what_lambda_zero_keeps(faces):
    fitting, unseen = halves(faces(people=600, images=2, shift=1.5))
    settings = {"start": "pca", "episodes": 50, "ensemble_steps": 40, "member_steps": 5, "map_rate": 3e-2}
    plain, opposed = (
        fit(make_pipeline(AGD(strength=strength, **settings)), fitting).transform(unseen.values)
        for strength in (0, 100)
    )
    probe = LogisticRegression(C=1e4, max_iter=1000)
    assert reads(probe, opposed, unseen) < 0.65 < 0.8 < reads(probe, plain, unseen)


def test_agd_follows_the_staged_schedule(faces, monkeypatch):
    calls = []
    monkeypatch.setattr(agd_training.Training, "update_map", lambda self, each, _: calls.append(each))
    monkeypatch.setattr(Ensemble, "reset", lambda *_: calls.append("new"))
    monkeypatch.setattr(Ensemble, "fit", lambda *_, member, until, **more: calls.append((member, until)))
    data = faces()
    AGD(**BRIEF | {"episodes": 3}, restart_every=2, members=2).fit(data.values, data.group)
    anew = ["new", (None, 0.9)]
    assert calls[1:] == [0, *anew, 10, (0, 0.9), 10, (1, 0.9), *anew, 10, (0, 0.9)]


def test_agd_is_seeded_and_trains_its_slopes_with_sampled_rivals(faces, monkeypatch):
    monkeypatch.setattr(agd_training, "RIVALS", 16)
    data, state = faces(), torch.get_rng_state()
    first, again, other = (
        AGD(**BRIEF, random_state=seed).fit(data.values, data.group, data.identity) for seed in (1, 1, 2)
    )
    assert np.array_equal(first.weight_, again.weight_) and not np.array_equal(first.weight_, other.weight_)
    assert (first.slope_ != 1).any() and torch.equal(state, torch.get_rng_state())


def test_tpe_starts_from_pca_and_learns_to_ignore_a_nuisance(arrays):
    values, identity, gender = arrays(people=300, shift=0).values()
    values[:, :2] += np.random.default_rng(0).normal(0, 3, (len(values), 2))
    fitting, unseen = halves(Descriptors.from_arrays(values, identity, gender))
    start = fit(make_pipeline(TPE(4, steps=0)), fitting)[0]
    assert np.abs(start.weight_.T) == pytest.approx(np.abs(PCA(4).fit(fitting.values).components_), abs=1e-3)
    output = fit(make_pipeline(TPE(rate=1e-2, steps=100)), fitting).transform(unseen.values)
    assert np.linalg.norm(output, axis=1) == pytest.approx(1, abs=1e-5)
    before, after = (
        verify(Descriptors.from_arrays(rows, unseen.identity, unseen.group)).at(1e-2).tpr.value
        for rows in (unseen.values, output)
    )
    assert after > before + 0.3


def test_tpe_never_takes_the_groups_for_identities(faces):
    data = faces()
    with pytest.warns(UserWarning, match="Pass identity="):
        untrained = TPE().fit(data.values, data.group)
    assert untrained.weight_.T @ untrained.weight_ == pytest.approx(np.eye(12), abs=1e-9)
