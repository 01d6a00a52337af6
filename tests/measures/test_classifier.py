from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn
from torch.utils.checkpoint import checkpoint

from biasaudit.auditing.motion_words import worded
from biasaudit.core import progress
from biasaudit.core.errors import InputError
from biasaudit.measures import classifier
from biasaudit.measures.classifier import scores, train_classifier
from biasaudit.measures.classifier_runs import train_paper_runs
from biasaudit.measures.network import PaperNetwork, fit
from biasaudit.motion.layout import CHANNELS, OPENFACE
from tests.measures.motion import classes_of, cut_to, labels_of, repadded, styled

FEW = CHANNELS[-3:]
EVERYONE = styled(0, speakers=12, each=16, channels=FEW, effect=2)
TRAIN, TEST = EVERYONE.of(EVERYONE.speakers[:8]), EVERYONE.of(EVERYONE.speakers[8:])
LABELS = labels_of(EVERYONE)
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def frozen():
    return train_classifier(TRAIN, LABELS, seed=0)


@pytest.mark.parametrize(
    ("women", "men", "accuracy", "f1"),
    [(4, 56, 90.18, 90.21), (44, 74, 80.69, 80.76), (90, 224, 48.61, 47.55)],
)
def test_the_papers_error_counts_give_its_table(women, men, accuracy, f1):
    found = scores(np.array([[267 - women, women], [men, 344 - men]]))
    assert (round(100 * found[0], 2), round(100 * found[1], 2)) == (accuracy, f1)


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    true, said = np.array(pairs).T
    expected = (
        metrics.accuracy_score(true, said),
        metrics.f1_score(true, said, average="weighted"),
        metrics.balanced_accuracy_score(true, said),
    )
    assert scores(metrics.confusion_matrix(true, said, labels=range(3))) == pytest.approx(expected)


def test_finds_a_planted_effect_and_reads_swapped_cues_under_chance(frozen):
    found = frozen.score(TEST, LABELS)
    assert found.accuracy.mean > 0.95 and found.runs == 10
    assert found.accuracy.sd == pytest.approx(np.std(found.accuracies, ddof=1))
    assert np.sum(found.confusion, axis=1).tolist() == [32, 32]
    swapped = TEST.store.copy()
    swapped[:, :, -1] = 2 - swapped[:, :, -1]
    assert frozen.score(replace(TEST, store=swapped), LABELS).accuracy.mean < 0.1


def test_each_run_starts_a_new_network(frozen):
    # A run that went on training the one before would start at a low loss, with much the same weights.
    assert all(run.losses[0] > 0.3 > run.losses[-1] for run in frozen.runs)
    weights = np.array([run.network.head[0].weight.detach().numpy().ravel() for run in frozen.runs])
    assert np.abs(np.corrcoef(weights) - np.eye(10)).max() < 0.3


def test_a_run_depends_on_its_seed_alone():
    arguments = (TRAIN.read()[:40], classes_of(TRAIN)[:40])
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        together = train_paper_runs(*arguments, [3, 7], CPU)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert together[1].losses == train_paper_runs(*arguments, [7], CPU)[0].losses != together[0].losses


def test_the_fast_network_stays_off_mps():
    (run,) = train_paper_runs(TRAIN.read()[:8], np.arange(8) % 2, [0], torch.device("mps"))
    assert run.device == CPU


def test_the_fast_network_computes_what_the_plain_one_does():
    fast = PaperNetwork(3, 100, 2, seed=0)
    assert (fast.keep == 0).float().mean() == pytest.approx(0.2, abs=0.005) and fast.keep.max() == 1.25
    fast.keep.fill_(1)
    frames = hidden = torch.from_numpy(TRAIN.read()[:32]).transpose(1, 2)
    for convolution in fast.convolutions:
        hidden = nn.functional.conv1d(hidden, convolution.weight[:, :, 0], convolution.bias, padding=1)
        hidden = nn.MaxPool1d(2)(nn.BatchNorm1d(hidden.shape[1])(hidden).relu())
    plain = fast.head(hidden.transpose(1, 2).flatten(1)).log_softmax(dim=1)
    torch.testing.assert_close(fast(frames), plain, atol=1e-5, rtol=1e-4)


def test_padding_changes_nothing_and_tells_no_length():
    windows = styled(1, speakers=12, each=24, channels=FEW)
    windows = cut_to(windows, np.where(classes_of(windows), 40, 100))
    found = [
        train_classifier(given.of(TRAIN.speakers), LABELS, seed=0, runs=2).score(
            given.of(TEST.speakers), LABELS
        )
        for given in (windows, repadded(windows))
    ]
    assert found[0] == found[1] and found[0].accuracy.mean < 0.62


def test_training_speakers_silence_and_unknown_groups_are_not_scored(frozen):
    speaking = EVERYONE.speaking & (np.arange(len(EVERYONE)) % 2 == 0)[:, None]
    found = frozen.score(replace(EVERYONE, speaking=speaking), LABELS | {"s011": "non-binary"})
    assert (found.speakers, found.windows) == (3, 24)
    assert found.remarks[0].count == 8 and "non-binary" in worded(found).notes[1]
    assert frozen.score(TRAIN, LABELS).code == "one-unseen-group"
    assert train_classifier(TRAIN.of(["s000"]), LABELS, seed=0).code == "one-training-group"


def test_channels_that_a_source_lacks_are_read_as_zero(frozen):
    found = frozen.score(replace(TEST, store=TEST.store[:, :, -1:], layout=OPENFACE.select(FEW[-1:])), LABELS)
    zeroed = frozen.score(replace(TEST, store=TEST.store * np.float32([0, 0, 1])), LABELS)
    assert found.confusion == zeroed.confusion and "read as 0: 2" in worded(found).notes[0]


def test_large_corpora_are_sampled_and_three_groups_work(monkeypatch):
    monkeypatch.setattr(classifier, "MOST_TRAINING_WINDOWS", 40)
    labels = labels_of(EVERYONE, "abc")
    found = train_classifier(TRAIN, labels, seed=0, runs=1).score(TEST, labels)
    assert (
        found.training_windows == 40 and found.remarks[0].count == 40 and np.shape(found.confusion) == (3, 3)
    )


def linear(channels, frames, groups):
    return nn.Sequential(nn.Flatten(), nn.Linear(channels * frames, groups))


@pytest.mark.parametrize(
    "factory",
    [LogisticRegression(), LogisticRegression, lambda: make_pipeline(ExtraTreesClassifier(9)), linear],
)
def test_estimators_and_module_factories_plug_in(factory):
    found = train_classifier(TRAIN, LABELS, seed=0, factory=factory, runs=2).score(TEST, LABELS)
    assert found.accuracy.mean > 0.9 and not hasattr(factory, "coef_")
    assert found == train_classifier(TRAIN, LABELS, seed=0, factory=factory, runs=2).score(TEST, LABELS)


def test_a_module_may_checkpoint_its_layers_and_leave_some_unused():
    class Saving(nn.Sequential):
        def forward(self, frames):
            return checkpoint(self[2], self[1](self[0](frames)), use_reentrant=True)

    torch.manual_seed(0)
    network = Saving(nn.Flatten(), nn.Linear(300, 8), nn.Linear(8, 2), nn.Linear(2, 2))
    before = [layer.weight.clone() for layer in network[1:]]
    fit(network, torch.from_numpy(TRAIN.read()[:8]), torch.arange(8) % 2, 0)
    assert [old.equal(new.weight) for old, new in zip(before, network[1:], strict=True)] == [0, 0, 1]


@pytest.mark.parametrize("factory", [None, linear])
def test_the_runs_are_counted_for_the_time_left(factory, monkeypatch):
    seen = []
    monkeypatch.setattr(progress, "_report", lambda: seen.append(progress._running[-1].done))
    train_classifier(TRAIN.select(np.arange(0, len(TRAIN), 8)), LABELS, seed=0, factory=factory, runs=2)
    assert seen == [1, 2]


SHARED = linear(3, 100, 2)


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        (SHARED, "needs a new one"),
        (lambda *shape: SHARED, "same module twice"),
        (lambda channels, frames, groups: linear(channels, frames, 5), "one score for each group"),
        (LinearRegression(), "not groups"),
        (3, "Give a scikit-learn estimator"),
    ],
)
def test_a_bad_factory_is_told_what_to_mend(factory, message):
    with pytest.raises(InputError, match=message):
        train_classifier(TRAIN, LABELS, seed=0, factory=factory, runs=2)


def test_training_keeps_every_tensor_on_its_device_and_never_reads_one():
    network = PaperNetwork(3, 100, 2, seed=0)
    losses = fit(network, torch.zeros(4, 100, 3, device="meta"), torch.zeros(4, dtype=int, device="meta"), 0)
    assert losses.is_meta and all(values.is_meta for values in network.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(frozen):
    on_cuda = train_classifier(TRAIN, LABELS, seed=0, device="cuda")
    assert on_cuda.runs[0].losses[0] == pytest.approx(frozen.runs[0].losses[0], rel=0.02)
    expected = frozen.score(TEST, LABELS).accuracy.mean
    assert on_cuda.score(TEST, LABELS).accuracy.mean == pytest.approx(expected, abs=0.03)
