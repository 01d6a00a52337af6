import math

import pytest
import torch

from biasaudit.embeddings.debiasers.adversary import Ensemble, balanced_batch


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.fixture
def planted():
    classes = torch.tensor([0] * 200 + [1] * 60 + [2] * 40)
    return torch.randn(300, 6, generator=seeded()) + 4 * torch.eye(6)[classes], classes


def test_batches_hold_each_present_class_equally():
    classes = torch.tensor([3] * 50 + [0] * 2 + [1] * 9)
    assert torch.bincount(classes[balanced_batch(classes, 30, seeded())]).tolist() == [10, 10, 0, 10]


def test_members_learn_three_groups_and_stop_at_the_target(planted):
    ensemble = Ensemble(6, 3, 5, seeded())
    assert ensemble.accuracy(*planted).min() < 0.6
    assert ensemble.fit(*planted, steps=500, member=None, until=0.9, rate=1e-2) < 500
    assert ensemble.accuracy(*planted).min() > 0.85


def test_training_one_member_leaves_the_others(planted):
    ensemble = Ensemble(6, 3, 5, seeded())
    before = ensemble(planted[0]).detach()
    ensemble.fit(*planted, steps=3, member=2, until=1.1, rate=1e-3)
    changed = (ensemble(planted[0]) != before).flatten(1).any(1)
    assert changed.tolist() == [False, False, True, False, False]


def test_confusion_and_loss_have_the_known_values():
    ensemble = Ensemble(2, 2, 2, seeded())
    with torch.no_grad():
        ensemble.output_weight.zero_()
        ensemble.output_bias[1, 0] = torch.tensor([0.9, 0.1]).log()
    features, classes = torch.zeros(4, 2), torch.tensor([0, 0, 0, 1])
    strongest = -(math.log(0.9) + math.log(0.1)) / 2
    assert ensemble.confusion(features).item() == pytest.approx(strongest)
    assert ensemble.loss(features, classes).item() == pytest.approx((math.log(2) + strongest) / 2)
    assert ensemble.accuracy(features, classes, member=1).item() == pytest.approx(0.5)


def test_each_loss_reaches_only_its_own_side(planted):
    features, ensemble = planted[0].requires_grad_(), Ensemble(6, 3, 5, seeded())
    ensemble.confusion(features).backward()
    assert features.grad.any() and all(weight.grad is None for weight in ensemble.parameters())
    features.grad = None
    ensemble.loss(features, planted[1]).backward()
    assert features.grad is None and all(weight.grad.any() for weight in ensemble.parameters())
