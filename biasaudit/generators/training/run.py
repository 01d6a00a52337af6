"""One model's training, from chosen recordings to a finished folder."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file

from biasaudit.core.errors import listing
from biasaudit.core.files import file_digest, write_files
from biasaudit.core.progress import log, steps
from biasaudit.corpus.signatures import recording_signatures
from biasaudit.generators.models.inference import Animator, scaler_of, speech_input, to_tensors
from biasaudit.generators.models.record import TrainingRecord
from biasaudit.generators.models.scaling import MinMax
from biasaudit.generators.models.trained import (
    CHECKPOINT,
    MODEL,
    WEIGHTS,
    ModelFile,
    ModelSettings,
    read_model,
)
from biasaudit.generators.training.batches import Batches
from biasaudit.generators.training.examples import build_examples
from biasaudit.generators.training.folder import check_free, claimed
from biasaudit.generators.training.loop import fit, save_tensors, seed_torch, total_steps
from biasaudit.generators.training.preparation import fit_finish, fit_speech, without_offsets
from biasaudit.generators.training.processes import Processes
from biasaudit.generators.training.selection import TrainingSet, shared_channels
from biasaudit.generators.training.step import Trainer
from biasaudit.motion.layout import CHANNELS
from biasaudit.speech.features import SpeechEncoder


@dataclass(frozen=True, eq=False)
class Run:
    """All that one model's training needs."""

    settings: ModelSettings
    training_set: TrainingSet
    encoder: SpeechEncoder
    init: Path | None

    def into(self, folder: Path, processes: Processes) -> None:
        """Train into `folder`, going on from where an earlier run with the same settings stopped."""
        check_free(folder, self.settings)
        processes.wait()
        with claimed(folder, self.settings) if processes.rank == 0 else nullcontext():
            processes.wait()
            if (folder / MODEL).exists():
                read_model(folder)
                log.info("%s is already trained in %s", self.settings.name, folder)
            else:
                device = processes.device
                with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
                    self._train(folder, processes)
        processes.wait()

    def _train(self, folder: Path, processes: Processes) -> None:
        settings, recipe, device = self.settings, self.settings.recipe, processes.device
        clips = self.training_set.clips(self.encoder, zero=not recipe.neutral_targets)
        channels = shared_channels(self.training_set.recordings)
        clips = without_offsets(clips) if recipe.neutral_targets else clips
        share = self.training_set.recordings[processes.rank :: processes.world]
        self.encoder.fill_cache([each.waveform for each in share])
        for each in steps(share, "Speech features", len(share)):
            self.encoder(each.waveform())
        first = read_model(self.init) if self.init else None
        start = load_file(self.init / WEIGHTS) if self.init else {}
        scaler = scaler_of(first) if first else MinMax.fit(clip.track() for clip in clips)
        speech = speech_input(recipe, start) if first else fit_speech(clips, recipe, settings.seed)
        examples = build_examples(clips, speech, scaler, channels)

        seed_torch(settings.seed, 3)
        trainer = Trainer(examples, recipe, len(self.training_set.groups), device)
        if start:
            trainer.start_from(start)
        batches = Batches(
            examples, recipe, settings.seed, device, processes.rank, processes.world, trainer.speech_type
        )
        notes = [*self.training_set.notes, *_notes(channels, recipe.critic_steps > 0 and not examples.pools)]
        if (whole := batches.size * batches.world) != recipe.batch:
            notes.append(f"A batch held {whole} windows, to give {batches.world} processes equal shares.")
        if processes.rank == 0:
            log.info(
                "Training %s at size %s (%.2f M parameters) on %s: %d windows of %d speakers, %d steps",
                *(settings.name, settings.size, trainer.parameters / 1e6, device.type, len(examples)),
                *(len(set(self.training_set.speaker)), total_steps(recipe, batches.per_epoch)),
            )
            for note in notes:
                log.info("%s", note)
        curves = fit(trainer, batches, folder / CHECKPOINT, settings.name)
        if processes.rank:
            return

        tensors = trainer.weights() | to_tensors("speech", speech)
        if recipe.has_finish:
            animator = Animator(trainer.generating.generator.eval(), speech, scaler, device)
            usual, improviser = fit_finish(clips, animator, settings.seed)
            tensors |= to_tensors("usual", usual) | to_tensors("improviser", improviser)
        save_tensors(tensors, folder / WEIGHTS)
        trained_on = {recording.speaker for recording in self.training_set.recordings}
        signatures = set(recording_signatures(self.training_set.recordings))
        if first:
            trained_on.update(first.trained_on)
            signatures.update(first.audio_signatures)
        model = ModelFile(
            settings=settings,
            channels=channels,
            trained_on=tuple(sorted(trained_on)),
            audio_signatures=tuple(sorted(signatures)),
            low=scaler.low.tolist(),
            high=scaler.high.tolist(),
            weights=file_digest(folder / WEIGHTS),
            training=TrainingRecord(
                name=settings.name,
                size=settings.size,
                parameters=trainer.parameters,
                epochs=len(curves["reconstruction"]),
                speakers=len(set(self.training_set.speaker)),
                windows=len(examples),
                speech_model=_without_path(settings.speech_model),
                curves=curves,
                notes=tuple(notes),
            ),
        )
        write_files({folder / MODEL: model.model_dump_json(indent=2)})


def _notes(channels: tuple[str, ...], across_recordings: bool) -> list[str]:
    notes = []
    if missing := [name for name in CHANNELS if name not in channels]:
        notes.append(f"Some training tracks lack {listing(missing)}, so the model does not generate them.")
    if across_recordings:
        notes.append(
            "The corpus lacks windows that are mostly speech or mostly listening, so the critic's mismatched "
            "examples pair speech with the behavior of another recording."
        )
    return notes


def _without_path(speech_model: str) -> str:
    return Path(speech_model).name if Path(speech_model).is_absolute() else speech_model
