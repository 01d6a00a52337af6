import json
import pickle
import shutil
import threading
import time

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from biasaudit.core.devices import cpu_threads
from biasaudit.core.errors import InputError
from biasaudit.speech import features
from biasaudit.speech.features import SpeechEncoder

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": (8,) * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
    "initializer_range": 0.3,
}
LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
KINDS = {
    "hubert-large": ("hubert", LARGE),
    "wav2vec2-base": ("wav2vec2", {}),
    "wavlm-large": ("wavlm", LARGE),
}


def save_model(folder, kind="hubert-large", seed=0):
    torch.manual_seed(seed)
    name, settings = KINDS[kind]
    model = transformers.AutoModelForCTC.from_config(
        transformers.AutoConfig.for_model(name, **TINY, **settings)
    )
    model.save_pretrained(folder)
    return model.base_model.eval()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("hubert")
    save_model(path)
    return str(path)


def sound(samples, seed=0):
    return (np.random.default_rng(seed).normal(size=samples) * 0.1 + 0.02).astype(np.float32)


def hidden_states(model, waveform, normalize=True):
    """The uncut model on a waveform of whole frames. It takes 80 more samples to fill the last."""
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalize)
    values = extractor(waveform, sampling_rate=16_000, return_tensors="pt").input_values
    with torch.no_grad():
        output = model(torch.nn.functional.pad(values, (0, 80)), output_hidden_states=True)
    return [state[0].numpy() for state in output.hidden_states]


@pytest.mark.parametrize("kind", KINDS)
def test_every_layer_of_the_cut_model_equals_the_uncut_one(tmp_path, kind):
    expected = hidden_states(save_model(tmp_path, kind), sound(16_000))
    for layer in range(5):
        np.testing.assert_allclose(SpeechEncoder(tmp_path, layer)(sound(16_000)), expected[layer], atol=2e-3)


@pytest.mark.parametrize("kind", ["hubert-large", "wav2vec2-base"])
def test_features_made_side_by_side_are_those_of_one_thread_and_leave_torch_as_it_was(
    tmp_path, monkeypatch, kind
):
    save_model(tmp_path, kind)
    encoder = SpeechEncoder(tmp_path, device="cpu", apart=True)
    sounds = [sound(8000 + 3000 * number, number) for number in range(8)]
    with cpu_threads(1):
        alone = [np.concatenate([*encoder.chunks(each)]) for each in sounds]
    features._loaded.cache_clear()
    with cpu_threads(2):
        encoder.fill_cache([each.copy for each in sounds * 2])
        assert torch.get_num_threads() == 2 and torch.backends.cudnn.allow_tf32
    assert features._loaded.cache_info().misses == 1
    monkeypatch.setattr(SpeechEncoder, "chunks", None)
    for each, expected in zip(sounds, alone, strict=True):
        np.testing.assert_array_equal(encoder(each), expected)


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_the_threads_behind_features_do_not_depend_on_who_filled_the_cache(
    folder, tmp_path, monkeypatch, order, filled
):
    monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path))
    monkeypatch.setattr(features, "LONGEST_APART", 640)
    monkeypatch.setattr(
        SpeechEncoder, "chunks", lambda _, each: [np.full((len(each) // 320, 16), torch.get_num_threads())]
    )
    short, long = sound(640), sound(1280)
    with cpu_threads(2):
        for apart in order:
            encoder = SpeechEncoder(folder, device="cpu", apart=apart)
            encoder.fill_cache([short.copy, long.copy] * filled)
            assert [encoder(short)[0, 0], encoder(long)[0, 0]] == [1 if apart else 2, 2]


def test_no_job_is_left_running_after_an_interrupt(folder):
    started, ended, under_way = [], [], threading.Event()

    def interrupt():
        under_way.wait(10)
        raise KeyboardInterrupt

    def read():
        started.append(under_way.set())
        time.sleep(0.1)
        ended.append(None)
        return sound(640)

    with cpu_threads(2), pytest.raises(KeyboardInterrupt):
        SpeechEncoder(folder, device="cpu", apart=True).fill_cache([interrupt, *[read] * 200])
    assert 0 < len(started) == len(ended) < 200


def test_no_layer_past_the_middle_one_is_kept(folder):
    encoder = SpeechEncoder(folder)
    assert (encoder.layer, encoder.width, len(encoder._network.model.encoder.layers)) == (2, 16, 2)


def test_a_model_that_takes_raw_samples_gets_them(tmp_path):
    model = save_model(tmp_path)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    expected = hidden_states(model, sound(6400), normalize=False)[2]
    np.testing.assert_allclose(SpeechEncoder(tmp_path)(sound(6400)), expected, atol=2e-3)


@pytest.mark.parametrize("samples", [0, 1, 640, 641, 200_000])
def test_there_are_two_feature_frames_for_each_frame(folder, samples):
    for encoder in (SpeechEncoder(folder), SpeechEncoder("logmel")):
        for waveform in (sound(samples), np.zeros(samples)):
            features = encoder(waveform)
            assert (features.shape, features.dtype) == ((2 * -(-samples // 640), encoder.width), np.float32)
            assert np.isfinite(features).all()


def test_long_audio_is_encoded_in_bounded_chunks_that_join_without_a_seam(tmp_path):
    model = save_model(tmp_path)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    waveform, lengths = sound(16_000 * 40), []
    encoder = SpeechEncoder(tmp_path, layer=0)
    encoder._network.model.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
    np.testing.assert_allclose(encoder(waveform), hidden_states(model, waveform, False)[0], atol=2e-3)
    assert len(lengths) == 4
    assert max(lengths) < 16_000 * 13


def test_features_are_cached_by_waveform_layer_and_weights(tmp_path, monkeypatch):
    save_model(tmp_path / "a", seed=1)
    first = SpeechEncoder(tmp_path / "a")(sound(3200))
    assert not np.allclose(SpeechEncoder(tmp_path / "a")(sound(3200, seed=1)), first)
    assert not np.allclose(SpeechEncoder(tmp_path / "a", layer=1)(sound(3200)), first)
    shutil.copytree(tmp_path / "a", tmp_path / "moved")
    save_model(tmp_path / "a", seed=2)
    assert not np.allclose(SpeechEncoder(tmp_path / "a")(sound(3200)), first)
    monkeypatch.setattr(SpeechEncoder, "chunks", None)
    moved = pickle.loads(pickle.dumps(SpeechEncoder(tmp_path / "moved")))
    np.testing.assert_array_equal(moved(sound(3200)), first)
    assert str(tmp_path) not in json.dumps(moved.key)


def test_a_model_that_cannot_be_fetched_is_named_with_the_choices(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=f"{features.DEFAULT_MODEL} .no network.*--speech-model.*logmel"):
        SpeechEncoder()(sound(640))


@pytest.mark.parametrize("revision", ["main", "refs/pr/4"])
def test_a_downloaded_model_loads_without_the_network(folder, tmp_path, monkeypatch, revision):
    """The Hub keeps its conversion of a pickled model in a pull request, apart from the configuration."""
    repository, commits = tmp_path / "models--maker--speech", {revision: "b" * 40, "main": "a" * 40}
    for ref, file in (("main", "config.json"), (revision, "model.safetensors")):
        (repository / "refs" / ref).parent.mkdir(parents=True, exist_ok=True)
        (repository / "refs" / ref).write_text(commits[ref])
        (snapshot := repository / "snapshots" / commits[ref]).mkdir(parents=True, exist_ok=True)
        shutil.copy(f"{folder}/{file}", snapshot)
    (repository / "snapshots" / commits["main"] / "preprocessor_config.json").write_text(
        transformers.Wav2Vec2FeatureExtractor().to_json_string()
    )
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("used the network"))
    cached, direct = (next(SpeechEncoder(name).chunks(sound(3200))) for name in ("maker/speech", folder))
    np.testing.assert_array_equal(cached, direct)


def test_pickled_weights_are_never_loaded(tmp_path):
    torch.save(save_model(tmp_path, seed=3).state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        SpeechEncoder(tmp_path)(sound(640))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 6}, "lacks the weights"),
        ({"conv_stride": [5, 2, 2, 2, 2, 2, 1]}, "50 frames a second"),
        (None, "not a model of the wav2vec2 family"),
    ],
)
def test_unusable_models_are_refused(tmp_path, change, message):
    save_model(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change if change else {"model_type": "bert"}))
    with pytest.raises(InputError, match=message):
        SpeechEncoder(tmp_path)(sound(640))


def test_a_layer_that_is_not_there_is_refused(folder):
    with pytest.raises(InputError, match=r"no layer 5\. Choose one from 0 to 4"):
        SpeechEncoder(folder, layer=5)(sound(640))
    with pytest.raises(InputError, match="logmel has no layers"):
        SpeechEncoder("logmel", layer=1)


def test_logmel_puts_a_tone_in_its_band_and_at_its_time_whatever_the_level():
    time = np.arange(32_000) / 16_000
    tone = np.sin(2 * np.pi * 1000 * time) * (time >= 1)
    features = SpeechEncoder("logmel")(tone)
    low, wanted, high = 2595 * np.log10(1 + np.array([50, 1000, 8000]) / 700)
    band = round((wanted - low) / (high - low) * 65) - 1
    assert (features[51:].argmax(axis=1) == band).all()
    assert np.flatnonzero(features[:, band] > 1)[0] == 50
    np.testing.assert_allclose(SpeechEncoder("logmel")(tone / 1000), features, atol=1e-3)


def test_the_network_runs_on_the_device_it_is_given(folder, monkeypatch):
    monkeypatch.setattr("biasaudit.speech.network.pick_device", lambda name: torch.device("meta"))
    with pytest.raises(NotImplementedError, match="copy out of meta tensor"):
        next(SpeechEncoder(folder, device="meta").chunks(sound(6400)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(folder):
    cpu, cuda = (next(SpeechEncoder(folder, device=name).chunks(sound(16_000))) for name in ("cpu", "cuda"))
    assert (cuda - cpu).std() < 1e-3 * cpu.std()
