"""Trainers without biasaudit's shortcuts. Tests compare the gradients, and a study the speed."""

from typing import Any

import torch

from biasaudit.generators.models.networks.blocks import Convolution, Upsampling
from biasaudit.generators.models.networks.critic import gradient_penalty
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.training.batches import Batch
from biasaudit.generators.training.examples import Examples
from biasaudit.generators.training.step import Trainer, reconstruction


class PlainTrainer(Trainer):
    """FaceGen's step as the paper's formulas read: torch's layers in float32, rerun for each use."""

    def __init__(self, examples: Examples, recipe: Recipe, groups: int, device: torch.device) -> None:
        super().__init__(examples, recipe.model_copy(update={"precision": "float32"}), groups, device)
        for layer in self.networks.modules():
            if isinstance(layer, Convolution | Upsampling):
                layer.__class__ = type(layer).__bases__[0]
        self.optimizers = {
            name: torch.optim.Adam(self.networks[name].parameters(), recipe.learning_rate)
            for name in ("generator", "critic")
        }

    def step(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        generator, critic, recipe = self.generating.generator, self.judging.critic, self.recipe
        speech, real = batch.speech[: len(batch)], batch.behavior
        self.set_schedule(progress)
        for turn in range(recipe.critic_steps):
            with torch.no_grad():
                generated = torch.where(batch.valid, generator(speech)[0], real)
            fakes = torch.cat([generated[batch.shown[turn]], batch.mismatched[turn]])
            fake = critic(critic.speech(batch.speech[batch.fake_speech[turn]]), fakes)
            gap = fake.mean() - critic(critic.speech(speech), real).mean()
            penalty = gradient_penalty(critic, critic.speech(speech), real, generated, batch.valid)
            self.descend("critic", gap + recipe.penalty_weight * penalty)
        generated = torch.where(batch.valid, generator(speech)[0], real)
        error, adversarial = (
            reconstruction(generated, batch),
            -critic(critic.speech(speech), generated).mean(),
        )
        self.descend("generator", error + recipe.adversarial_weight * adversarial)
        losses = {
            "reconstruction": error,
            "critic": gap,
            "gradient penalty": penalty,
            "adversarial": adversarial,
        }
        return {name: loss.detach() for name, loss in losses.items()}


class UnrecordedTrainer(Trainer):
    """biasaudit's step without the CUDA graph, as it runs under `torchrun`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.replay = None
