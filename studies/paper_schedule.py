"""FaceGen and FairGenderGen for the paper's whole schedule: `python -m studies.paper_schedule FOLDER`.

They are trained on the simulated conditions of `reversal_conditions.py`, with three seeds. The corpora and
the checkpoints stay in FOLDER, so the run can be stopped at any time, and the same command goes on with it.
`--size small --epochs 1 --seeds 1` tries the script, and records nothing.
"""

import argparse
import json
from pathlib import Path

import torch

import biasaudit
from biasaudit.core.devices import pick_device
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.windows import cut
from biasaudit.generators.loader import load
from biasaudit.generators.source import Output, RunOptions
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.motion.prepare import prepare
from biasaudit.motion.windows import Windows
from studies.measured import measured
from studies.record import record, span, table
from studies.reversal_conditions import PAPER

SEEDS = 3
Figures = dict[str, dict[str, float]]
"""By model and measure."""


def corpus_of(part: str, seed: int, folder: Path) -> Corpus:
    """The simulated speakers of one set, which are drawn once."""
    manifest = next((folder / part).glob("*/manifest.csv"), None)
    return biasaudit.read_manifest(manifest) if manifest else PAPER.corpus(part, seed, folder / part)


def prepared(output: Output) -> Windows:
    """The tracks as the paper's classifier takes them."""
    return cut(output.recordings, lambda one: prepare(output.track(one), one.speaking()), output.layout)


def measure(seed: int, folder: Path, size: str, epochs: int | None) -> Figures:
    training, test, probe = (corpus_of(part, seed, folder) for part in ("generator", "test", "probe"))
    fair = biasaudit.train(
        "fairgendergen",
        [training],
        folder / "model",
        size=size,
        epochs=epochs,
        speech_model="logmel",
        seed=seed,
    )
    classifier = PAPER.classifier(seed, folder / "classifier", runs=1 if epochs else 10)

    def animated(model: Path, corpus: Corpus) -> Output:
        return load(model, device="auto").output(corpus, corpus.recordings, RunOptions(seed=seed))

    figures = {}
    for name, model in {"FaceGen": fair / "facegen", "FairGenderGen": fair}.items():
        fresh = assess_windows(animated(model, probe).windows(), probe.labels().group, seed=seed).leakage
        figures[name] = {
            "Frozen classifier": measured(
                classifier.score(prepared(animated(model, test)), test.labels().group)
            ).accuracy.mean,
            "Fresh probe": fresh.balanced_accuracy or 0,
        }
    return figures


def ranges(seeds: list[Figures]) -> str:
    measures = list(seeds[0]["FaceGen"])
    rows = [[name, *(span(each[name][key] for each in seeds) for key in measures)] for name in seeds[0]]
    return table(["Model", *measures], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("paper", "small"), default="paper")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    options = parser.parse_args()
    seeds = []
    for seed in range(options.seeds):
        folder = options.folder / f"{options.size}-{options.epochs or 'all'}-epochs-seed-{seed}"
        if not (done := folder / "figures.json").exists():
            done.write_text(json.dumps(measure(seed, folder, options.size, options.epochs)))
        seeds.append(json.loads(done.read_text()))
    if (options.size, options.epochs, options.seeds) != ("paper", None, SEEDS):
        print(ranges(seeds))
    else:
        on_gpu = pick_device("auto").type == "cuda"
        record("paper_schedule", ranges(seeds), torch.cuda.get_device_name() if on_gpu else None)


if __name__ == "__main__":
    main()
