"""The batch of each step. It depends on the seed and the step alone, so a resumed run draws the same ones."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biasaudit.core.errors import InputError
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.training.examples import SPEAKING, Examples

SHARE_OF_FREE_MEMORY = 0.5


@dataclass(frozen=True, eq=False)
class Batch:
    """One step's data, on the device. Shapes are the same at every step."""

    speech: Tensor
    """(size + extra, width, 200). The extra rows are silence, for the critic's mismatched examples."""
    behavior: Tensor
    """(size, 28, 100)."""
    valid: Tensor
    """bool (size, 28, 100). False on padding, on gaps and on channels that the corpus lacks."""
    shown: Tensor
    """(critic steps, generated fakes). The rows whose generated behavior each critic step sees."""
    fake_speech: Tensor
    """(critic steps, size). The row of `speech` for each fake: first the generated, then the mismatched."""
    mismatched: Tensor
    """(critic steps, mismatched fakes, 28, 100). Recorded behavior that belongs to other speech."""
    voiced: Tensor
    """(size,). The rows that have speech and a label, repeated to fill the size."""
    group: Tensor
    """(size,). Their groups; -1 if there is no such row."""

    def __len__(self) -> int:
        return len(self.behavior)


class Batches:
    """Draws batches on the host and gathers them where the frames are. It never waits for the device."""

    def __init__(
        self,
        examples: Examples,
        recipe: Recipe,
        seed: int,
        device: torch.device,
        rank: int = 0,
        world: int = 1,
        speech_type: torch.dtype = torch.float32,
    ) -> None:
        if world > len(examples):
            raise InputError(
                f"{world} processes cannot share {len(examples)} training windows. "
                f"Start at most {len(examples)}, or add recordings."
            )
        self.examples, self.recipe, self.seed, self.device = examples, recipe, seed, device
        self.rank, self.world, self.speech_type = rank, world, speech_type
        self.size = max(-(-recipe.batch // world), 3)
        # A third of the whole batch's fakes are of each kind. They are dealt out to the processes in turn.
        third = self.size * world // 3
        kinds = np.repeat(range(3), (self.size * world - 2 * third, third, third))
        self._generated, self._listening, self._silent = np.bincount(kinds[rank::world]).tolist()
        self.per_epoch = -(-len(examples) // (self.size * world))
        self._pools = examples.pools
        stores = [torch.from_numpy(array) for array in (examples.speech, examples.behavior, examples.valid)]
        if _fits(sum(store.nbytes for store in stores), device):
            stores = [store.to(device) for store in stores]
        self._speech, self._behavior, self._valid = stores
        self._present = self._send(torch.from_numpy(examples.present))[:, None]

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, self.per_epoch)
        order = np.random.default_rng([self.seed, 0, epoch]).permutation(len(self.examples))
        rows = np.resize(order, (self.per_epoch, self.world, self.size))[place, self.rank]
        rng = np.random.default_rng([self.seed, 1, step, self.rank])
        shifts = rng.integers(-self.recipe.shift, self.recipe.shift + 1, self.size)
        frames = self.examples.frames(rows, shifts)

        shown = np.resize(rng.permutation(self.size), (self.recipe.critic_steps, self._generated))
        silence, speech_rows, behavior_windows = self._mismatch(rows, rng)
        speech = self._gather(self._speech, np.concatenate([frames, self.examples.frames(silence)]))

        groups = np.where(self.examples.share[rows] > 0, self.examples.group[rows], -1)
        voiced = np.resize(np.flatnonzero(groups >= 0), self.size)
        return Batch(
            speech=speech.to(self.speech_type).flatten(1, 2).mT,
            behavior=self._gather(self._behavior, frames).mT,
            valid=self._gather(self._valid, frames)[:, None] & self._present,
            shown=self._send(torch.from_numpy(shown)),
            fake_speech=self._send(torch.from_numpy(np.concatenate([shown, speech_rows], axis=1))),
            mismatched=self._gather(self._behavior, self.examples.frames(behavior_windows)).mT,
            voiced=self._send(torch.from_numpy(voiced)),
            group=self._send(torch.from_numpy(groups[voiced])),
        )

    def _mismatch(
        self, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Extra windows of speech, then for each mismatched fake its row of speech and window of behavior."""
        turns = self.recipe.critic_steps
        if self._pools is None:
            speech_rows = rng.integers(self.size, size=(turns, self._listening + self._silent))
            return rows[:0], speech_rows, self._from_other_recordings(rows[speech_rows], rng)
        speaking, listening = self._pools
        share = self.examples.share[rows]
        spoken = np.flatnonzero((share > SPEAKING) | (share == share.max()))
        shape = (turns, self._listening)
        silent = np.broadcast_to(self.size + np.arange(self._silent), (turns, self._silent))
        return (
            rng.choice(listening, self._silent),
            np.concatenate([rng.choice(spoken, shape), silent], axis=1),
            np.concatenate([rng.choice(listening, shape), rng.choice(speaking, silent.shape)], axis=1),
        )

    def _from_other_recordings(self, windows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each window, one of another recording, or just another one if there is a single recording."""
        owner, count = self.examples.spans[:, 1], len(self.examples)
        first, end = (np.searchsorted(owner, owner[windows], side) for side in ("left", "right"))
        if owner[0] == owner[-1]:
            first, end = windows, windows + 1
        return np.asarray((end + rng.integers(np.maximum(count - (end - first), 1))) % count)

    def _gather(self, store: Tensor, frames: np.ndarray) -> Tensor:
        index = torch.from_numpy(frames.reshape(-1))
        chosen = store.index_select(0, index if store.device.type == "cpu" else self._send(index))
        return self._send(chosen).view(*frames.shape, *store.shape[1:])

    def _send(self, values: Tensor) -> Tensor:
        if self.device.type == "cuda" and values.device.type == "cpu":
            return values.pin_memory().to(self.device, non_blocking=True)
        return values.to(self.device)


def _fits(size: int, device: torch.device) -> bool:
    return device.type == "cuda" and size < SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0]
