"""One training step: the critic's turns, then the generator's.

The generator does not change during the critic's turns, so it runs once a step, and each turn sees another
third of what it made. The critic's speech branch runs once a turn, for real, fake and interpolated behavior.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from biasaudit.core.devices import true_float32
from biasaudit.generators.models.inference import under
from biasaudit.generators.models.networks.critic import Critic, gradient_penalty
from biasaudit.generators.models.networks.reversal import adaptation_factor, gender_head, reverse_gradient
from biasaudit.generators.models.networks.unet import UNet
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.training.batches import Batch
from biasaudit.generators.training.examples import Examples
from biasaudit.generators.training.replay import Replay
from biasaudit.motion.layout import OPENFACE_MODALITIES


def uses_bfloat16(recipe: Recipe, device: torch.device) -> bool:
    """Whether the wide layers run in bfloat16: only on hardware that has instructions for it."""
    if recipe.precision == "float32":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def reconstruction(generated: Tensor, batch: Batch) -> Tensor:
    """The sum over gaze, head and action units of the root mean square error on valid cells."""
    squares = torch.where(batch.valid, generated - batch.behavior, 0).square().sum(dim=(0, 2))
    counts = batch.valid.sum(dim=(0, 2))
    means = torch.stack(
        [squares[part].sum() / counts[part].sum().clamp(min=1) for part in OPENFACE_MODALITIES.values()]
    )
    return (means + 1e-12).sqrt().sum()


class GeneratorSide(nn.Module):
    """The generator and, for FairGenderGen, the gender head: all that the generator's optimizer moves."""

    def __init__(self, inputs: int, recipe: Recipe, groups: int, mixed: bool) -> None:
        super().__init__()
        self.generator = UNet(inputs, recipe)
        self.head = gender_head(recipe, groups) if recipe.gender_weight else None
        self.mixed, self.speech_noise = mixed, recipe.speech_noise

    def forward(self, batch: Batch, reversal: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The generated behavior, with the target in the cells that do not count, and its losses."""
        speech = batch.speech[: len(batch)]
        if self.speech_noise:
            speech = speech + self.speech_noise * torch.randn_like(speech)
        with _precision(self.mixed, speech):
            generated, latent = self.generator(speech)
        losses = {"reconstruction": reconstruction(generated, batch)}
        if self.head is not None:
            voiced = reverse_gradient(latent.float().index_select(0, batch.voiced), reversal)
            losses["gender"] = functional.nll_loss(
                self.head(voiced), batch.group, ignore_index=-1, reduction="none"
            ).mean()
        return torch.where(batch.valid, generated, batch.behavior), losses


class CriticSide(nn.Module):
    """The critic's losses for one turn, in one forward pass as DistributedDataParallel needs."""

    def __init__(self, inputs: int, recipe: Recipe, mixed: bool) -> None:
        super().__init__()
        self.critic = Critic(inputs, recipe)
        self.mixed = mixed
        # torch.compile skips a bare Sequential, and cannot take the penalty's gradient of a gradient. So it
        # gets these two functions, and the penalty calls the critic itself.
        self.listen: Callable[[Tensor], Tensor] = self._listen
        self.score: Callable[[Tensor, Tensor], Tensor] = self.critic.forward
        if recipe.compile:
            self.listen, self.score = torch.compile(self.listen), torch.compile(self.score)

    def _listen(self, speech: Tensor) -> Tensor:
        """The speech's code. The penalty's gradient with respect to behavior never passes through here."""
        with _precision(self.mixed, speech):
            code: Tensor = self.critic.speech(speech)
        return code.float()

    def forward(self, batch: Batch, generated: Tensor, turn: int) -> tuple[Tensor, Tensor]:
        """The mean score of fakes minus that of real behavior, and the gradient penalty."""
        code = self.listen(batch.speech)
        own = code[: len(batch)]
        fakes = torch.cat([generated.index_select(0, batch.shown[turn]), batch.mismatched[turn]])
        fake = self.score(code.index_select(0, batch.fake_speech[turn]), fakes)
        gap = fake.mean() - self.score(own, batch.behavior).mean()
        return gap, gradient_penalty(self.critic, own, batch.behavior, generated, batch.valid)


class Trainer:
    """The networks of one run and their optimizers."""

    def __init__(self, examples: Examples, recipe: Recipe, groups: int, device: torch.device) -> None:
        if device.type != "cpu":  # A compiled run on CUDA turned NaN, and the CUDA graph needs no compiler.
            recipe = recipe.model_copy(update={"compile": False})
        self.recipe, self.device = recipe, device
        self.mixed = uses_bfloat16(recipe, device)
        self.speech_type = torch.bfloat16 if self.mixed else torch.float32
        inputs = examples.speech.shape[-1]
        self.generating = GeneratorSide(inputs, recipe, groups, self.mixed)
        self.judging = CriticSide(inputs, recipe, self.mixed)
        self.generating.generator.start_at(torch.tensor(examples.behavior.mean(axis=0, dtype=float)))
        self.networks = nn.ModuleDict({"generator": self.generating.generator, "critic": self.judging.critic})
        if self.generating.head is not None:
            self.networks["head"] = self.generating.head
        self.networks.to(device)
        self.parameters = sum(weights.numel() for weights in self.generating.generator.parameters())
        self.reversal = torch.zeros((), device=device)
        self.optimizers = {
            name: torch.optim.Adam(side.parameters(), recipe.learning_rate, fused=device.type != "meta")
            for name, side in (("generator", self.generating), ("critic", self.judging))
        }
        self._generate: nn.Module = self.generating
        self._judge: nn.Module = self.judging
        self.replay = Replay(self.optimizers.values(), device) if device.type == "cuda" else None
        if recipe.compile:
            self.generating.generator.compile()

    def distribute(self) -> None:
        """Average the gradients over the processes of the default group from now on."""
        self.replay = None
        self._generate = DistributedDataParallel(self.generating)
        self._judge = DistributedDataParallel(self.judging)

    def step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        """One update at this point of the run, from 0 to 1. Returns the losses, still on the device."""
        self.set_schedule(progress)
        return self.replay(self.update, batch) if self.replay else self.update(batch)

    @true_float32()
    def update(self, batch: Batch) -> dict[str, Tensor]:
        """Move every network once, and the critic several times."""
        recipe = self.recipe
        batch = replace(batch, speech=batch.speech.to(self.speech_type))
        generated, losses = self._generate(batch, self.reversal)
        total = losses["reconstruction"] + recipe.gender_weight * losses.get("gender", 0)
        for turn in range(recipe.critic_steps):
            losses["critic"], losses["gradient penalty"] = self._judge(batch, generated.detach(), turn)
            self.descend("critic", losses["critic"] + recipe.penalty_weight * losses["gradient penalty"])
        if recipe.critic_steps:
            with torch.no_grad():
                code = self.judging.listen(batch.speech)[: len(batch)]
            self.judging.requires_grad_(False)
            losses["adversarial"] = -self.judging.score(code, generated).mean()
            self.judging.requires_grad_(True)
            total = total + recipe.adversarial_weight * losses["adversarial"]
        self.descend("generator", total)
        return {name: loss.detach() for name, loss in losses.items()}

    def set_schedule(self, progress: float) -> None:
        """Set the learning rate and the reversal's factor."""
        self.reversal.fill_(adaptation_factor(progress))
        factor = (1 + math.cos(math.pi * progress)) / 2 if self.recipe.decay else 1
        for optimizer in self.optimizers.values():
            optimizer.param_groups[0]["lr"] = factor * self.recipe.learning_rate

    def descend(self, side: str, loss: Tensor) -> None:
        """One step of one side's optimizer."""
        self.optimizers[side].zero_grad()
        loss.backward()
        self.optimizers[side].step()

    def weights(self) -> dict[str, Tensor]:
        """The parameters and buffers of the generator and the critic."""
        return {key: each for key, each in self.networks.state_dict().items() if not key.startswith("head.")}

    def start_from(self, weights: Mapping[str, Tensor]) -> None:
        """Take the generator and the critic from a finished model."""
        for name in ("generator", "critic"):
            self.networks[name].load_state_dict(under(name, weights))

    def state(self) -> dict[str, Tensor]:
        """All that a resumed run needs, as plain tensors."""
        state = {f"networks.{key}": value for key, value in self.networks.state_dict().items()}
        for side, optimizer in self.optimizers.items():
            for number, moments in optimizer.state_dict()["state"].items():
                state |= {f"adam.{side}.{number}.{key}": value for key, value in moments.items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """The reverse of `state`."""
        self.networks.load_state_dict(under("networks", state))
        for side, optimizer in self.optimizers.items():
            moments: dict[int, dict[str, Tensor]] = {}
            for name, value in under(f"adam.{side}", state).items():
                number, key = name.split(".")
                moments.setdefault(int(number), {})[key] = value.clone()
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def _precision(mixed: bool, speech: Tensor) -> AbstractContextManager[object]:
    return torch.autocast(speech.device.type, torch.bfloat16) if mixed else nullcontext()
