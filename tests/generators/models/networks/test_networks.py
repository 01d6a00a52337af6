import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.generators.models.networks.critic import Critic, gradient_penalty
from biasaudit.generators.models.networks.reversal import adaptation_factor, gender_head, reverse_gradient
from biasaudit.generators.models.networks.unet import UNet, interpolated_noise
from biasaudit.generators.models.recipe import make_recipe

PAPER = make_recipe("fairgendergen", "paper")


def millions(network):
    return sum(weights.numel() for weights in network.parameters()) / 1e6


def test_the_paper_size_has_the_published_parameter_counts_and_shapes():
    with torch.device("meta"):
        generator, critic, head = UNet(1025, PAPER), Critic(1025, PAPER), gender_head(PAPER, 2)
        speech = torch.empty(4, 1025, 200)
    assert round(millions(generator), 1) == 76.4
    assert round(millions(critic), 2) == 1.93
    behavior, latent = generator(speech)
    assert (behavior.shape, latent.shape) == ((4, 28, 100), (4, 1024, 3))
    assert critic(critic.speech(speech), behavior).shape == (4,)
    assert head(latent).shape == (4, 2)
    for decoder in generator.decoders.values():
        assert [level[0][0].in_channels for level in decoder.levels] == [2048, 1024, 512, 256, 128]
        assert [level[1][0].out_channels for level in decoder.levels] == [512, 256, 128, 64, 64]


def test_the_small_size_has_the_same_layers():
    with torch.device("meta"):
        paper, small = (UNet(81, make_recipe("facegen", size)) for size in ("paper", "small"))
    assert list(paper.state_dict()) == list(small.state_dict())
    assert round(millions(UNet(769, make_recipe("facegen", "small"))), 2) == 0.26  # As the docs say.


def test_noise_is_a_straight_line_and_reaches_the_output():
    assert interpolated_noise(torch.tensor([[[1.0, -1.0]]]), 5).tolist() == [[[1, 0.5, 0, -0.5, -1]]]
    network, speech = UNet(3, make_recipe("facegen", "small")).eval(), torch.randn(1, 3, 200)
    draws = torch.randn(1, network.noise_width, 2)
    assert torch.equal(network(speech, draws)[0], network(speech, draws)[0])
    assert not torch.equal(network(speech, draws)[0], network(speech, -draws)[0])


@given(st.floats(0, 1), st.floats(-100, 100, width=32))
def test_reversal_keeps_the_value_and_turns_the_gradient_round(factor, value):
    values = torch.tensor([value], requires_grad=True)
    passed = reverse_gradient(values, factor)
    (3 * passed).backward()
    assert passed.item() == value
    assert values.grad.item() == pytest.approx(-3 * factor, abs=1e-6)


@given(st.floats(0, 1))
def test_the_adaptation_factor_is_a_tanh(progress):
    assert adaptation_factor(progress) == pytest.approx(math.tanh(5 * progress), abs=1e-12)


def test_the_gradient_penalty_of_a_linear_critic_counts_valid_cells_only():
    valid = torch.zeros(2, 28, 100, dtype=torch.bool)
    valid[0, 0, :64], valid[1, 0, :4] = True, True
    real, generated = torch.randn(2, 2, 28, 100)
    penalty = gradient_penalty(lambda _, behavior: behavior.sum(dim=(1, 2)) / 2, None, real, generated, valid)
    assert penalty.item() == pytest.approx(((8 / 2 - 1) ** 2 + (2 / 2 - 1) ** 2) / 2)
