import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from biasaudit.core.devices import cpu_threads
from biasaudit.core.errors import InputError
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.models.inference import load_model
from biasaudit.generators.models.recipe import PAPER_SPEECH_MODEL
from biasaudit.generators.models.trained import MODEL, WEIGHTS, is_model_folder, read_model
from biasaudit.generators.training import train, train_cached
from biasaudit.generators.training.step import Trainer
from biasaudit.motion.layout import CHANNELS
from biasaudit.speech.features import DEFAULT_MODEL


def rebuilt(corpus, *, track=lambda recording: recording.track().values, labels=None, **options):
    recordings = corpus.recordings
    return Corpus.from_arrays(
        speakers=[recording.speaker for recording in recordings],
        labels=labels or {"gender": corpus.labels().group},
        tracks=[track(recording) for recording in recordings],
        waveforms=[recording.waveform() for recording in recordings],
        simulated=True,
        **options,
    )


def test_the_same_seed_gives_the_same_weights_and_another_seed_does_not(corpus, fair, tmp_path):
    state = torch.random.get_rng_state()
    same, other = (
        train("facegen", [corpus], tmp_path / str(seed), epochs=4, seed=seed, device="cpu") for seed in (0, 1)
    )
    assert read_model(same) == read_model(fair / "facegen")
    assert read_model(same).weights != read_model(other).weights
    assert load_model(same).fingerprint != load_model(other).fingerprint
    assert torch.equal(state, torch.random.get_rng_state())


@pytest.mark.parametrize(("width", "threads"), [(24, 1), (512, 2)])
def test_a_small_model_trains_on_one_thread_and_a_large_one_on_all(
    corpus, tmp_path, monkeypatch, width, threads
):
    (recipe := tmp_path / "r.toml").write_text(f"encoder_widths = [8, 8, 8, 8, 8, {width}]\nmost_steps = 1")
    seen, step = set(), Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda *given: seen.add(torch.get_num_threads()) or step(*given))
    with cpu_threads(2):
        train("facegen", [corpus], tmp_path, recipe=recipe, device="cpu")
        assert (seen, torch.get_num_threads()) == ({threads}, 2)


def test_the_folder_says_how_and_on_whom_the_model_was_trained(corpus, fair):
    model = load_model(fair)
    assert is_model_folder(fair) and not is_model_folder(fair.parent)
    assert {path.name for path in fair.glob("[!.]*")} == {MODEL, WEIGHTS, "facegen"}
    assert (model.name, model.speech_model, model.trained_on) == (
        "fairgendergen",
        "logmel",
        set(corpus.speakers),
    )
    assert (model.training.size, model.training.epochs, model.training.speakers) == ("small", 4, 4)
    assert {len(curve) for curve in model.training.curves.values()} == {4}
    assert set(model.training.curves) - set(load_model(fair / "facegen").training.curves) == {"gender"}


def test_fairgendergen_starts_from_facegen_s_generator_critic_and_scalers(corpus, fair, tmp_path):
    (recipe := tmp_path / "still.toml").write_text("learning_rate = 1e-9")
    two = [
        next(who for who, its in corpus.labels().group.items() if its == group)
        for group in ("female", "male")
    ]
    out = train(
        "fairgendergen",
        [corpus],
        tmp_path,
        speakers=two,
        epochs=1,
        recipe=recipe,
        init=fair / "facegen",
        device="cpu",
    )
    before, after = load_file(fair / "facegen" / WEIGHTS), load_file(out / WEIGHTS)
    compared = [name for name in before if name.endswith(("weight", "mean")) and "running" not in name]
    assert {name.split(".")[0] for name in compared} == {"generator", "critic", "speech"}
    assert all(torch.allclose(before[name], after[name], atol=1e-6) for name in compared)
    assert read_model(out).high == read_model(fair / "facegen").high
    assert load_model(out).trained_on == set(corpus.speakers)


def test_speakers_of_the_other_splits_are_not_trained_on(corpus, tmp_path):
    split = dict(zip(corpus.speakers, ["generator", "generator", "classifier", "test"], strict=True))
    dealt = replace(
        corpus, recordings=tuple(replace(one, split=split[one.speaker]) for one in corpus.recordings)
    )
    model = load_model(train("facegen", [dealt], tmp_path, epochs=1, device="cpu"))
    assert model.trained_on == set(corpus.speakers[:2])
    assert "4 recordings of the classifier and test splits" in model.training.notes[0]


def test_the_same_id_in_two_corpora_is_two_speakers(corpus, tmp_path):
    swapped = {who: "F" if group == "male" else "M" for who, group in corpus.labels().group.items()}
    corpora = [corpus, rebuilt(corpus, labels={"gender": swapped})]
    assert (
        load_model(train("fairgendergen", corpora, tmp_path, epochs=1, device="cpu")).training.speakers == 8
    )


def test_tracks_of_action_units_alone_give_a_model_of_those(corpus, tmp_path):
    units = rebuilt(corpus, track=lambda recording: recording.track().values[:, 11:], channels=CHANNELS[11:])
    model = load_model(train("facegen", [units], tmp_path, epochs=1, device="cpu"))
    assert model.channels == CHANNELS[11:]
    assert np.isfinite(model.training.curves["reconstruction"]).all()


def test_short_clips_are_mismatched_across_recordings_and_that_is_logged(tmp_path, caplog):
    rng = np.random.default_rng(0)
    clips = Corpus.from_arrays(
        speakers="ab",
        labels={},
        tracks=list(rng.random((2, 50, 28))),
        speaking=[np.arange(50) < 30] * 2,
        waveforms=list(rng.normal(0, 0.1, (2, 32_000))),
        simulated=True,
    )
    with caplog.at_level("INFO", "biasaudit"):
        train("facegen", [clips], tmp_path, epochs=1, device="cpu")
    assert "behavior of another recording" in caplog.text


def test_the_step_bound_holds_unless_epochs_are_given(corpus, tmp_path):
    (recipe := tmp_path / "short.toml").write_text("most_steps = 2\ncritic_steps = 0\nbatch = 32")
    for epochs, expected in ((None, 2), (3, 3)):
        out = train("facegen", [corpus], tmp_path / str(epochs), recipe=recipe, epochs=epochs, device="cpu")
        assert read_model(out).training.epochs == expected


def test_cached_models_are_trained_once_and_again_for_other_settings(corpus, fair, monkeypatch):
    options = {"speakers": corpus.speakers, "epochs": 4, "device": "cpu"}
    folders = train_cached("fairgendergen", corpus, **options)
    assert [read_model(folder) for folder in folders] == [read_model(fair / "facegen"), read_model(fair)]
    monkeypatch.setattr("biasaudit.generators.training.run.fit", lambda *_: pytest.fail("trained again"))
    assert train_cached("facegen", corpus, **options) == folders[:1]
    for change in ({"seed": 1}, {"epochs": 1}, {"speakers": corpus.speakers[1:]}):
        with pytest.raises(pytest.fail.Exception):
            train_cached("facegen", corpus, **options | change)


def test_the_speech_model_follows_the_option_the_recipe_then_the_size(corpus, fair, tmp_path, monkeypatch):
    def stop(plan, name, changes):
        raise LookupError(plan.encoder.model)

    def chosen(corpus, out=tmp_path / "new", name="facegen", **options):
        with pytest.raises(LookupError) as stopped:
            train(name, [corpus], out, device="cpu", **options)
        return str(stopped.value)

    monkeypatch.setattr("biasaudit.generators.training.api._Plan.run", stop)
    real = replace(corpus, simulated=False)
    (recipe := tmp_path / "r.toml").write_text('speech_model = "maker/written"')
    assert chosen(real) == DEFAULT_MODEL
    assert chosen(real, size="paper") == PAPER_SPEECH_MODEL
    assert chosen(corpus, size="paper") == "logmel"
    assert chosen(real, size="paper", recipe=recipe) == "maker/written"
    assert chosen(real, recipe=recipe, speech_model="maker/given") == "maker/given"

    begun = read_model(fair / "facegen").settings.model_copy(update={"speech_model": PAPER_SPEECH_MODEL})
    (tmp_path / "begun/facegen").mkdir(parents=True)
    (tmp_path / "begun/facegen/settings.json").write_text(begun.model_dump_json())
    assert chosen(real, tmp_path / "begun/facegen") == PAPER_SPEECH_MODEL
    assert chosen(real, tmp_path / "begun", "fairgendergen") == PAPER_SPEECH_MODEL


def test_what_cannot_be_trained_is_refused_before_anything_is_written(corpus, fair, tmp_path):
    women = [who for who, group in corpus.labels().group.items() if group == "female"]
    (wide := tmp_path / "wide.toml").write_text("critic_width = 7")
    for message, name, corpora, options in [
        ("Choose from: facegen", "static", [corpus], {}),
        ("Unknown size", "facegen", [corpus], {"size": "huge"}),
        ("given twice", "facegen", [corpus, corpus], {}),
        ("needs a corpus", "facegen", [], {}),
        ("both audio and a behavior track", "facegen", [rebuilt(corpus, track=lambda _: None)], {}),
        ("has only female", "fairgendergen", [corpus], {"speakers": women}),
        ("holds fairgendergen", "fairgendergen", [corpus], {"init": fair}),
        ("takes none", "facegen", [corpus], {"init": fair / "facegen"}),
        ("has size small", "fairgendergen", [corpus], {"init": fair / "facegen", "size": "paper"}),
        ("has critic_width", "fairgendergen", [corpus], {"init": fair / "facegen", "recipe": wide}),
    ]:
        with pytest.raises(InputError, match=message):
            train(name, corpora, tmp_path / "out", device="cpu", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (MODEL, json.dumps({"version": 99}), "Upgrade"),
        (MODEL, "{", "damaged"),
        (WEIGHTS, "x", "not the file"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(fair, tmp_path, name, content, message):
    folder = shutil.copytree(fair / "facegen", tmp_path / "copy")
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_model(folder)


@pytest.mark.slow
def test_training_needs_none_of_the_libraries_that_gpu_hosts_lack(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["pingouin", "tslearn", "umap", "plotly", "soundfile"]))
import numpy as np
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.training import TRAINABLE, train
rng = np.random.default_rng(0)
corpus = Corpus.from_arrays(
    speakers="ab", labels={{"gender": ["f", "m"]}}, tracks=list(rng.random((2, 50, 28))), simulated=True,
    waveforms=list(rng.normal(0, 0.1, (2, 32_000))), speaking=[np.ones(50, bool)] * 2,
)
for name in TRAINABLE:
    train(name, [corpus], {str(tmp_path)!r} + "/" + name, epochs=1, device="cpu")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list(tmp_path.glob(f"*/{MODEL}"))) == 3


def test_the_command_trains_says_what_and_then_has_nothing_to_do(cli, manifest, tmp_path):
    command = ["train", "facegen", "--corpus", manifest, "--epochs", 1, "--device", "cpu", "--out", tmp_path]
    first, second, changed = cli(*command), cli(*command), cli(*command, "--seed", 5)
    assert (first.status, first.out.strip()) == (0, str(tmp_path))
    assert "at size small" in first.err
    assert second.status == 0 and "already trained" in second.err
    assert changed.status == 2 and "seed 0, not 5" in changed.err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_model_from_cuda_generates_the_same_on_a_cpu(corpus, tmp_path, speech_of):
    out = train("facegen", [corpus], tmp_path, size="small", epochs=8, device="cuda")
    on_cpu, on_gpu = (load_model(out, device)(speech_of(corpus.recordings[0])) for device in ("cpu", "cuda"))
    assert on_cpu == pytest.approx(on_gpu, abs=1e-3)
