"""Write the files of this folder from simulated data. Run it with release 0.3.0 (commit a8b1e43) only.

    cd THIS_FOLDER && PYTHONPATH=RELEASE python write.py audits one_voice studies model treatments swap

The files stand for what users have on their disks, so they are never written again by a later release.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from biasaudit.cli import main

CORPUS, AUDIO = "../corpus/manifest.csv", "../corpus/audio/sim0-0001-001.wav"
SMILING = "generator.py:smiling"


def run(command):
    try:
        main(command.split())
    except SystemExit as stop:
        assert stop.code in (0, 1), command


def keep(command, result, name):
    """Run a command that writes a report, and keep only its JSON."""
    run(f"{command} --out scratch/{name}")
    Path("results").mkdir(exist_ok=True)
    shutil.copy(f"scratch/{name}/{result}.json", f"results/{result}-{name}.json")


def audits():
    run("simulate --out scratch/voices --speakers 18 --clips 1 --seconds 8 --seed 2")
    labelled = "report --corpus scratch/voices/manifest.csv --only leakage --only swap"
    keep(f"{labelled} --generator mine=generator.py:quiet", "audit", "baseline")
    baseline = "--baseline results/audit-baseline.json"
    keep(f"{labelled} --generator mine={SMILING} --neutralize {baseline}", "audit", "remedy")
    keep(f"report --corpus scratch/voices/audio --generator {SMILING} --only swap", "audit", "unlabelled")


def one_voice():
    run("simulate --out scratch/takes --speakers 2 --clips 12 --seconds 5 --seed 3")
    takes = pd.read_csv("scratch/takes/manifest.csv")
    takes = takes.loc[takes.speaker == takes.speaker[0], ["recording", "speaker", "audio", "simulated"]]
    takes.to_csv("scratch/takes/one.csv", index=False)
    keep(f"report --corpus scratch/takes/one.csv --generator {SMILING} --only swap", "audit", "one-voice")


def studies():
    rng = np.random.default_rng(0)
    index = [
        [f"p{number}" for number in range(12)],
        [f"scene{number}" for number in range(6)],
        ["A", "B", "C"],
    ]
    table = pd.MultiIndex.from_product(index, names=["participant", "scene", "condition"]).to_frame(
        index=False
    )
    who, scene, condition = (pd.factorize(table[column])[0] for column in table)
    table["speaker_gender"] = np.where(scene % 2, "male", "female")
    table["score"] = (45 + 8 * condition + rng.normal(0, 5, 12)[who] + rng.normal(0, 9, len(table))).round()
    pairs = table.assign(left=table.condition, right=np.array(["B", "C", "A"])[condition])
    pairs["choice"] = rng.choice(["left", "right", "tie"], len(table), p=[0.35, 0.55, 0.1])
    tables = {
        "within": table,
        "between": table[who % 3 == condition],
        "mixed": table.assign(expertise=np.where(who % 2, "expert", "novice")),
        "votes": pairs.drop(columns=["condition", "score"]),
        "detection": pd.DataFrame(
            {
                "session_test_id": "simulated",
                "email": table.participant,
                "trial_id": table.scene,
                "choice_reference": "reference",
                "choice_non_reference": table.condition,
                "choice_answer": np.where(table.score > 50, "correct", "incorrect"),
            }
        ),
        "difference": pd.DataFrame(
            {
                "session_test_id": "simulated",
                "email": table.participant,
                "trial_id": table.scene,
                "rating_reference": "reference",
                "rating_non_reference": table.condition,
                "rating_reference_score": 5,
                "rating_non_reference_score": (1 + table.score / 25).round(1),
            }
        ),
    }
    for name, rows in tables.items():
        rows.to_csv(f"scratch/{name}.csv", index=False)
        columns = '[columns]\nparticipant_group = "expertise"' if name == "mixed" else ""
        Path("scratch/design.toml").write_text(f"version = 1\nsimulated = true\n{columns}")
        keep(f"study scratch/{name}.csv --design scratch/design.toml", "study", name)


def model():
    run(f"train neutralgen --corpus {CORPUS} --recipe ../recipe.toml --epochs 100 --device cpu --out model")
    run(f"generate {AUDIO} --generator model --out outputs/model.csv")


def treatments():
    """Each treatment is fitted and saved as if it had won the trials."""
    from biasaudit.generators.neutral.choice import choose

    from biasaudit.auditing import neutralizing
    from biasaudit.generators.neutral.treatments import TREATMENTS

    source, options = neutralizing.loader.load(SMILING), neutralizing.RunOptions()
    aside = neutralizing.read_manifest(Path(CORPUS))
    trials = neutralizing._Trials(source, aside, options)
    for wanted in (*TREATMENTS, TREATMENTS[0].model_copy(update={"live": True})):
        name = wanted.name.replace(" ", "-") + ("-live" if wanted.live else "")
        trial, fitted = trials.trial(wanted)
        choice = choose(trials.untreated, [trial], len(aside.speakers))
        signatures = neutralizing.recording_signatures(aside.recordings)
        treated = neutralizing.treated(source, fitted, choice, options, aside.speakers, signatures)
        treated.save(f"treated/{name}")
        run(f"generate {AUDIO} --generator treated/{name} --out outputs/{name}.csv")


def swap():
    """The changed voices, cut short since no command reads them again, and a generator's motion for them."""
    run(f"swap --corpus {CORPUS} --out swapped")
    for audio in sorted(Path("swapped").glob("*.wav")):
        run(f"generate {audio} --generator {SMILING} --out scratch/{audio.stem}.csv")
        Path("swapped-motion").mkdir(exist_ok=True)
        shutil.copy(f"scratch/{audio.stem}.csv", "swapped-motion")
        soundfile.write(audio, *soundfile.read(audio, frames=160, dtype="int16"))


if __name__ == "__main__":
    Path("scratch").mkdir(exist_ok=True)
    for part in sys.argv[1:]:
        {each.__name__: each for each in (audits, one_voice, studies, model, treatments, swap)}[part]()
    shutil.rmtree("scratch")
