"""The verdict on the identities of a small model that was trained on real faces.

    python -m studies.identities_ravdess RAVDESS/manifest.csv

The model learns the OpenFace tracks of the actors who have them, from the speech and the actor's id, as
FaceFormer does. It is then audited on the voices of the other actors.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import nn

import biasaudit
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.protocol import Speech
from biasaudit.report.phrases import phrase
from biasaudit.speech.features import SpeechEncoder
from studies.record import record

SEEDS, STEPS, BATCH, FRAMES, WIDTH = (0, 1, 2), 600, 16, 64, 48
CLIPS_OF_EACH_VOICE = 4


class Talker(nn.Module):
    """Convolutions over the speech, which each actor's embedding scales and shifts."""

    def __init__(self, features: int, actors: int, channels: int) -> None:
        super().__init__()
        self.listen = nn.Sequential(
            nn.Conv1d(features, WIDTH, 5, stride=2, padding=2),
            nn.GELU(),
            nn.Conv1d(WIDTH, WIDTH, 9, padding=4),
        )
        self.style = nn.Embedding(actors, 2 * WIDTH)
        nn.init.normal_(self.style.weight, std=0.1)
        self.move = nn.Sequential(nn.GELU(), nn.Conv1d(WIDTH, channels, 5, padding=2))

    def forward(self, features: torch.Tensor, actor: torch.Tensor) -> torch.Tensor:
        """From (batch, 2 * frames, features) to (batch, frames, channels)."""
        scale, shift = self.style(actor)[..., None].chunk(2, dim=1)
        return self.move(self.listen(features.mT) * (1 + scale) + shift).mT


class Trained:
    """The model as a generator that takes an actor's id."""

    name, speech_model = "talker", "logmel"

    def __init__(self, corpus: Corpus, seed: int) -> None:
        clips = [each for each in corpus.recordings if each.has_behavior and each.frames >= FRAMES]
        self.trained_on, self.channels = sorted({each.speaker for each in clips}), corpus.layout.names
        encoder = SpeechEncoder("logmel")
        heard = [torch.tensor(encoder(each.waveform())) for each in clips]
        tracks = [torch.tensor(each.track().to(corpus.layout).values) for each in clips]
        self.scales = [(each.mean(0), each.std(0) + 1e-6) for each in map(torch.cat, (heard, tracks))]
        (center, spread), (middle, reach) = self.scales
        self.limits = torch.cat(tracks).aminmax(dim=0)
        actors = torch.tensor([self.trained_on.index(each.speaker) for each in clips])

        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self.model = Talker(len(center), len(self.trained_on), len(middle))
        optimizer = torch.optim.AdamW(self.model.parameters(), 3e-3)
        for _ in range(STEPS):
            chosen = rng.choice(len(clips), BATCH)
            crops = [(at, rng.integers(clips[at].frames - FRAMES + 1)) for at in chosen]
            given = torch.stack([heard[at][2 * start : 2 * (start + FRAMES)] for at, start in crops])
            wanted = torch.stack([tracks[at][start : start + FRAMES] for at, start in crops])
            made = self.model((given - center) / spread, actors[chosen])
            optimizer.zero_grad()
            nn.functional.mse_loss(made, (wanted - middle) / reach).backward()
            optimizer.step()

    @torch.no_grad()
    def __call__(self, speech: Speech) -> torch.Tensor:
        (center, spread), (middle, reach) = self.scales
        actor = torch.tensor([self.trained_on.index(speech.identity["identity"])])
        made = self.model((torch.tensor(speech.features)[None] - center) / spread, actor)[0]
        return (made * reach + middle).clamp(*self.limits)


def main(manifest: str) -> None:
    corpus = biasaudit.read_manifest(manifest)
    lines = [
        "| Seed | Verdict | Rank | Unseen identities | Known identities | Clearest difference |",
        "|---|---|---|---|---|---|",
    ]
    for seed in SEEDS:
        model = Trained(corpus, seed)
        genders = [corpus.labels().group[actor] for actor in model.trained_on]
        table = pd.DataFrame({"identity": model.trained_on, "gender": genders})
        voices = [corpus.of([actor]).recordings for actor in corpus.speakers if actor not in model.trained_on]
        clips = (each for own in voices for each in own[:: len(own) // CLIPS_OF_EACH_VOICE])
        unlabelled = replace(corpus, recordings=tuple(replace(each, columns={}) for each in clips))
        found = biasaudit.audit(unlabelled, model, identities=table, only="identities").sources[0].identities
        assert found
        lines.append(
            f"| {seed} | `{found.verdict}` | {found.rank} of {found.groupings} (p = {found.p_value:.3f}) | "
            f"{found.balanced_accuracy:.0%} | {found.known_accuracy:.0%} | {phrase(found.effects[0])} |"
        )
    record("identities_ravdess", "\n".join(lines))


if __name__ == "__main__":
    main(sys.argv[1])
