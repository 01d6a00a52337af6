"""Make the neutral voice's reference from 16 women and 16 men of LibriSpeech.

    python -m studies.neutral_reference LIBRISPEECH_MANIFEST

The labels serve only to take as many women as men. The file holds averages, and no one's speech.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.manifest import read_manifest
from biasaudit.speech.neutral import speaker
from biasaudit.speech.neutral.reference import FILE, Mixture

EACH = 16
VOWELS, SOUNDS = 24, 48
ROUNDS = 3
CREDIT = (
    "Averages over 32 speakers of LibriSpeech train-clean-100: Panayotov, Chen, Povey and Khudanpur, "
    "ICASSP 2015, https://www.openslr.org/12. CC BY 4.0."
)


def reference_speakers(corpus: Corpus) -> list[str]:
    """The last speakers of each gender, in the order of their ids as text."""
    genders: dict[str, set[str]] = {}
    for one in corpus.recordings:
        genders.setdefault(one.columns["gender"], set()).add(one.speaker)
    return sorted(who for own in genders.values() for who in sorted(own)[-EACH:])


def fit_mixture(frames: list[np.ndarray], components: int, floor: float) -> Mixture:
    found = GaussianMixture(components, covariance_type="diag", reg_covar=floor, random_state=0)
    found.fit(np.concatenate(frames))
    return Mixture(found.weights_, found.means_, found.covariances_)


def fit_reference(heard: list[speaker.Hearing]) -> dict[str, object]:
    """The vowels and the speakers' warps depend on each other, so they are estimated in turn."""
    warps = np.ones(len(heard))
    for _ in range(ROUNDS):
        vowels = fit_mixture(list(map(speaker.standard_vowels, heard, warps)), VOWELS, 0.01)
        warps = np.array([speaker.likeliest_warp(each, vowels) for each in heard])
        warps /= np.exp(np.log(warps).mean())
    cepstra = [each.frames.cepstra(warp, each.bandwidth) for each, warp in zip(heard, warps, strict=True)]
    loud = [own[each.loud] for own, each in zip(cepstra, heard, strict=True)]
    covariance = np.mean([np.cov(own.T) for own in loud], axis=0)
    transported = [
        speaker.with_level(
            speaker.Transport.fit(own, covariance)(whole),
            each.frames.power / each.power,
        )
        for whole, own, each in zip(cepstra, loud, heard, strict=True)
    ]
    return {
        "mean": np.mean([own.mean(axis=0) for own in loud], axis=0),
        "covariance": covariance,
        "vowels": vars(vowels),
        "sounds": vars(fit_mixture(transported, SOUNDS, 0.3)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    corpus = read_manifest(parser.parse_args().manifest)
    speakers = reference_speakers(corpus)
    heard = [
        speaker.hear((one.waveform() for one in corpus.of([who]).recordings), SAMPLE_RATE) for who in speakers
    ]
    fields = {"credit": CREDIT, "speakers": speakers, **fit_reference(heard)}
    lines = (
        f' "{name}": {json.dumps(value, default=lambda array: array.astype(float).round(4).tolist())}'
        for name, value in fields.items()
    )
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
