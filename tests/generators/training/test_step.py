import mmap
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.core import spill
from biasaudit.core.devices import true_float32
from biasaudit.core.errors import InputError
from biasaudit.generators.models.networks.blocks import Convolution, Upsampling
from biasaudit.generators.models.recipe import make_recipe
from biasaudit.generators.models.scaling import MinMax, Standardized
from biasaudit.generators.training.batches import Batches
from biasaudit.generators.training.examples import TrainingRecording, build_examples
from biasaudit.generators.training.replay import WARM_UP
from biasaudit.generators.training.step import CriticSide, Trainer, reconstruction
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.track import Track
from tests.generators.training.plain_trainers import PlainTrainer, UnrecordedTrainer

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
CONVOLUTIONS = (torch.conv1d, torch.conv2d)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def make_examples(shares=(0.5,) * 6, frames=70, channels=CHANNELS):
    """TrainingRecording `n` has the value `n / 10` in its first feature and its first channel."""
    rng, clips = np.random.default_rng(0), []
    for number, share in enumerate(shares):
        features, values = rng.normal(size=(2 * frames, 4)), rng.uniform(-1, 1, (frames, 28))
        features[:, 0] = values[:, 0] = number / 10
        track = Track(values, np.ones(frames, bool), OPENFACE)
        speaking = np.arange(frames) < share * frames
        clips.append(
            TrainingRecording(
                number, number % 2, speaking, lambda kept=features: kept, lambda kept=track: kept
            )
        )
    return build_examples(
        clips, Standardized(np.zeros(4), np.ones(4)), MinMax(-np.ones(28), np.ones(28)), channels
    )


def start(name="facegen", examples=None, device=CPU, kind=Trainer, **changes):
    examples = examples or make_examples()
    recipe = make_recipe(name, "small", {"batch": 6, "precision": "float32", "shift": 0} | changes)
    torch.manual_seed(0)
    return kind(examples, recipe, 2, device), Batches(examples, recipe, 0, device)


def gradient(network):
    return torch.cat([weights.grad.flatten() for weights in network.parameters()]).cpu()


def clip_of(windows):
    return (windows[..., 0, 0] * 10).round().long()


def test_reconstruction_is_the_sum_of_each_modality_s_rmse():
    batch = start()[1][0]
    errors = torch.tensor([0.1] * 8 + [0.0, 0.0, 0.6] + [-0.3] * 17)[:, None]
    assert reconstruction(batch.behavior + errors, batch).item() == pytest.approx(0.1 + 0.6 / 3**0.5 + 0.3)


def test_the_adversarial_term_reaches_the_generator():
    gradients = []
    for weight in (0.0, 1.0, 2.0):
        trainer, batches = start(adversarial_weight=weight)
        trainer.step(batches[0], 0.0)
        gradients.append(gradient(trainer.networks["generator"]))
    none, once, twice = gradients
    assert (once - none).norm() > none.norm() / 10
    assert torch.allclose(twice - none, 2 * (once - none), atol=1e-3)


def test_the_gender_head_is_trained():
    trainer, batches = start("fairgendergen", critic_steps=0)
    before = [weights.clone() for weights in trainer.networks["head"].parameters()]
    losses = [trainer.step(batches[step], 0.0)["gender"].item() for step in range(25)]
    assert not any(map(torch.equal, before, trainer.networks["head"].parameters()))
    assert losses[-1] < losses[0] - 0.1


def test_the_encoder_climbs_the_gender_loss_that_the_head_descends():
    def loss_after_a_descent_of(part):
        trainer, batches = start("fairgendergen", noise=0.0)
        trainer.generating(batches[0], 1.0)[1]["gender"].backward()
        assert all(weights.grad is None for weights in trainer.networks["generator"].decoders.parameters())
        if part:
            torch.optim.SGD(trainer.networks[part].parameters(), 1e-5).step()
        return trainer.generating(batches[0], 1.0)[1]["gender"].item()

    assert (
        loss_after_a_descent_of("head") < loss_after_a_descent_of(None) < loss_after_a_descent_of("generator")
    )


def test_silent_windows_never_reach_the_gender_head():
    batch = start("fairgendergen", make_examples([0, 0, 0.5, 1, 0, 1]))[1][0]
    clips = clip_of(batch.behavior)[batch.voiced]
    assert set(clips.tolist()) == {2, 3, 5}
    assert torch.equal(batch.group, clips % 2)
    trainer, batches = start("fairgendergen", make_examples([0] * 6))
    assert trainer.step(batches[0], 0.5)["gender"] == 0


def test_what_is_generated_on_padding_and_absent_channels_enters_no_loss():
    def losses(frames, channels):
        def disturb(module, inputs, outputs):
            behavior = outputs[0].clone()
            behavior[:, channels, frames] += 0.5
            return behavior, outputs[1]

        trainer, batches = start("fairgendergen", make_examples(channels=CHANNELS[11:]))
        trainer.networks["generator"].register_forward_hook(disturb)
        found = trainer.step(batches[0], 0.5)
        return [loss.item() for loss in found.values()], gradient(trainer.networks["generator"]).tolist()

    untouched = losses(slice(0), slice(0))
    assert losses(slice(69, 70), slice(None)) != untouched
    assert losses(slice(70, None), slice(None)) == untouched
    assert losses(slice(None), slice(0, 11)) == untouched


def test_fakes_are_a_third_generated_a_third_listening_and_a_third_silent():
    batch = start(examples=make_examples([1, 1, 0.9, 0.5, 0.1, 0], frames=100), critic_steps=5)[1][0]
    speech, behavior = clip_of(batch.speech)[batch.fake_speech], clip_of(batch.mismatched)
    assert torch.equal(batch.fake_speech[:, :2], batch.shown)
    assert (speech[:, 2:4] <= 2).all() and (behavior[:, :2] >= 4).all()
    assert (speech[:, 4:] >= 4).all() and (behavior[:, 2:] <= 2).all()


def test_without_listening_windows_fakes_pair_different_recordings():
    examples = make_examples([1, 1, 1], frames=280)
    assert not examples.pools
    batch = start(examples=examples, critic_steps=50)[1][0]
    assert (clip_of(batch.speech)[batch.fake_speech[:, 2:]] != clip_of(batch.mismatched)).all()


def test_an_epoch_holds_every_window_once_across_processes():
    examples, recipe = make_examples([0.5] * 12), make_recipe("facegen", "small", {"batch": 6, "shift": 0})
    shares = [Batches(examples, recipe, 0, CPU, rank, 2) for rank in (0, 1)]
    seen = torch.cat([clip_of(batches[step].behavior) for batches in shares for step in (0, 1)])
    assert sorted(seen.tolist()) == list(range(12))


@given(st.integers(1, 8), st.integers(3, 40))
def test_processes_together_show_the_critic_the_thirds_of_one_process(world, batch):
    examples = make_examples([1, 0] * 4, frames=100)

    def kinds(batch, rank=0, world=1):
        drawn = Batches(examples, make_recipe("facegen", "small", {"batch": batch}), 0, CPU, rank, world)[0]
        generated, silent = drawn.shown.shape[1], int((drawn.fake_speech[0] >= len(drawn)).sum())
        assert drawn.fake_speech.shape[1] == generated + drawn.mismatched.shape[1] == len(drawn)
        return np.array([generated, len(drawn) - generated - silent, silent])

    together = sum(kinds(batch, rank, world) for rank in range(world))
    assert together.tolist() == kinds(int(together.sum())).tolist()
    assert together[1] == together[2] == together.sum() // 3


def test_more_processes_than_windows_are_refused():
    with pytest.raises(InputError, match=r"7 processes cannot share 6 training windows"):
        Batches(make_examples(), make_recipe("facegen", "small"), 0, CPU, 0, 7)


def test_compile_takes_every_convolution_of_the_critic(monkeypatch):
    convolutions = []

    def count(graph, _):
        convolutions.extend(node for node in graph.graph.nodes if node.target in CONVOLUTIONS)
        return graph.forward

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=count))
    batch, side = start()[1][0], CriticSide(5, make_recipe("facegen", "small", {"compile": True}), False)
    sum(side(batch, batch.behavior.flip(0), 0)).backward()
    assert len(convolutions) >= sum(isinstance(layer, torch.nn.Conv1d) for layer in side.modules())


def test_only_a_cpu_compiles(monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda *_, **__: pytest.fail("compiled"))
    assert not start(device=torch.device("meta"), compile=True)[0].recipe.compile


def test_batch_norm_never_gets_channels_last():
    """On MPS, torch gives wrong gradients for that."""
    trainer, batches = start("fairgendergen")
    contiguous = []

    def check(_, inputs, output):
        contiguous.append(inputs[0].is_contiguous())
        if output.requires_grad:
            output.register_hook(lambda gradient: contiguous.append(gradient.is_contiguous()))

    for layer in trainer.networks.modules():
        if isinstance(layer, torch.nn.BatchNorm1d):
            layer.register_forward_hook(check)
    trainer.step(batches[0], 0.5)
    assert set(contiguous) == {True}


def test_a_step_runs_without_tf32():
    trainer, batches = start()
    allowed = set()
    trainer.networks["critic"].joint.register_full_backward_hook(
        lambda *_: allowed.add(torch.backends.cudnn.allow_tf32)
    )
    trainer.step(batches[0], 0.0)
    assert allowed == {False}


def test_a_shifted_window_stays_aligned_and_inside_its_recording():
    batch = start(examples=make_examples(frames=100), shift=50)[1][0]
    valid = batch.valid[:, 0]
    assert not valid.all()
    assert torch.allclose(batch.speech[:, 0, ::2], batch.behavior[:, 0], atol=1e-3)
    assert all(
        len(values[kept].unique()) == 1 for values, kept in zip(batch.behavior[:, 0], valid, strict=True)
    )


def test_a_large_training_set_is_memory_mapped_and_gives_the_same_batches(monkeypatch):
    held = start()[1][0]
    monkeypatch.setattr(spill, "MOST_BYTES_IN_MEMORY", 0)
    batches = start()[1]
    assert isinstance(batches.examples.speech.base.base.obj, mmap.mmap)
    assert torch.equal(batches[0].speech, held.speech)


def test_the_fast_step_computes_the_plain_loop_s_gradients(monkeypatch):
    """Without randomness, and with every row of speech once among the fakes, the two are one formula."""
    monkeypatch.setattr(torch, "rand", lambda *shape, device: torch.full(shape, 0.3))
    results = []
    for kind in (Trainer, PlainTrainer):
        trainer, batches = start(
            kind=kind, noise=0.0, critic_steps=3, learning_rate=1e-7, adversarial_weight=1.0
        )
        losses = trainer.step(replace(batches[0], fake_speech=torch.arange(6).repeat(3, 1)), 0.0)
        results.append(({name: loss.item() for name, loss in losses.items()}, trainer.networks["generator"]))
    (fast_losses, fast), (plain_losses, plain) = results
    assert fast_losses == pytest.approx(plain_losses, abs=1e-4)
    assert (gradient(fast) - gradient(plain)).norm() < 1e-2 * gradient(plain).norm()


@given(st.sampled_from([3, 48, 200]), st.sampled_from([1, 3, 12, 25]), st.booleans())
def test_the_fast_layers_compute_what_torch_s_do(width, frames, features_last):
    torch.manual_seed(0)
    values = torch.randn(2, frames, width).mT
    values = (values if features_last else values.contiguous()).requires_grad_()
    for layer in (Convolution(width, 5), Upsampling()):
        fast, plain = layer(values), type(layer).__base__.forward(layer, values)
        ours, theirs = (
            torch.autograd.grad(made.square().sum(), [values, *layer.parameters()]) for made in (fast, plain)
        )
        torch.testing.assert_close([fast, *ours], [plain, *theirs], atol=1e-4, rtol=1e-4)


def test_the_gradient_penalty_is_in_float32_under_mixed_precision(monkeypatch):
    monkeypatch.setattr("biasaudit.generators.training.step.uses_bfloat16", lambda *_: True)
    trainer, batches = start()
    seen = {}
    for name, part in trainer.networks["critic"].named_children():
        part.register_forward_hook(lambda _, __, out, name=name: seen.setdefault(name, set()).add(out.dtype))
    trainer.step(batches[0], 0.0)
    assert seen == {"speech": {torch.bfloat16}, "behavior": {torch.float32}, "joint": {torch.float32}}


@pytest.mark.parametrize("shares", [[0.5] * 6, [1, 0] * 3])
def test_a_step_runs_on_the_meta_device(shares):
    """That fails for a tensor made on the wrong device, and for any value that the host waits for."""
    examples = make_examples(shares, frames=100)
    trainer, batches = start("fairgendergen", examples, torch.device("meta"), critic_steps=1)
    losses = trainer.step(batches[0], 0.5)
    assert set(losses) == {"reconstruction", "gender", "critic", "gradient penalty", "adversarial"}
    assert all(loss.is_meta for loss in losses.values())


@needs_cuda
@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_cuda_agrees_with_the_cpu(precision):
    results = []
    for device in (CPU, CUDA):
        trainer, batches = start(
            "fairgendergen", device=device, precision=precision, noise=0.0, critic_steps=1
        )
        losses = trainer.step(batches[0], 0.5)
        results.append([losses[name].item() for name in ("reconstruction", "gender", "critic")])
    assert results[1] == pytest.approx(results[0], abs=0.05)


@needs_cuda
def test_a_cuda_step_never_waits_for_the_device():
    trainer, batches = start("fairgendergen", device=CUDA, precision="auto")
    for _ in range(WARM_UP + 1):
        trainer.step(batches[0], 0.0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = trainer.step(batches[1], 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses["reconstruction"].isfinite()


@needs_cuda
def test_a_replayed_cuda_step_follows_the_batch_the_schedule_and_the_seed():
    results = []
    for kind in (Trainer, UnrecordedTrainer):
        trainer, batches = start("fairgendergen", device=CUDA, kind=kind, dropout=0.2, learning_rate=1e-6)
        for step in range(WARM_UP + 4):
            torch.manual_seed(step)
            before = trainer.weights()["generator.speech.0.0.weight"].clone()
            losses = trainer.step(batches[step], step / (WARM_UP + 4))
        moved = (trainer.weights()["generator.speech.0.0.weight"] - before).norm()
        results.append([loss.item() for loss in (*losses.values(), trainer.reversal, 1e6 * moved)])
    assert results[0] == pytest.approx(results[1], rel=0.02, abs=1e-3)


@needs_cuda
def test_float32_on_cuda_is_not_tf32():
    weights, values = torch.randn(256, 256, 3, device=CUDA), torch.randn(32, 256, 100, device=CUDA)
    exact = torch.conv1d(values.double(), weights.double())
    with true_float32():
        assert (torch.conv1d(values, weights) - exact).norm() < 1e-5 * exact.norm()
