import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from biasaudit.core.errors import InputError
from biasaudit.generators.check import check
from biasaudit.generators.models.inference import load_model, scaler_of
from biasaudit.generators.models.scaling import MinMax, Standardized
from biasaudit.generators.models.trained import read_model
from biasaudit.generators.protocol import Speech
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.track import Track


def speech(frames, width=64, seed=0):
    features = np.random.default_rng(frames).normal(size=(2 * frames, width)).astype(np.float32)
    return Speech(
        np.zeros(640 * frames, np.float32),
        np.ones(frames, bool),
        np.random.default_rng(seed),
        lambda _: features,
    )


def test_overlapping_windows_are_averaged(fair):
    model = load_model(fair, "cpu")
    levels = torch.tensor([-1.0, 0.0, 1.0])[:, None, None]
    model._animator.network.register_forward_hook(lambda _, __, out: (levels.expand(3, 28, 100), out[1]))
    expected = np.repeat([-1, -0.5, 0, 0.5, 1], [90, 10, 80, 10, 15])[:, None]
    assert model(speech(205)) == pytest.approx(scaler_of(read_model(fair)).restore(expected))


def test_a_batch_of_any_lengths_gives_what_single_calls_give(fair):
    model, lengths = load_model(fair, "cpu"), [1, 10, 99, 100, 101, 190, 191, 3000]
    for frames, made in zip(lengths, model.batch([speech(frames) for frames in lengths]), strict=True):
        assert made.shape == (frames, 28)
        assert made == pytest.approx(model(speech(frames)), abs=1e-4)


def test_a_trained_model_keeps_the_protocol(fair):
    report = check(load_model(fair, "cpu"))
    assert report.passed, str(report)


def test_features_of_another_speech_model_are_refused(fair):
    with pytest.raises(InputError, match="64 speech features and got 768"):
        load_model(fair, "cpu")(speech(10, width=768))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory as Linux counts it")
@pytest.mark.slow
def test_an_hour_is_generated_in_little_memory(fair):
    script = f"""
import numpy as np
from biasaudit.speech.features import SpeechEncoder
from biasaudit.generators.protocol import Speech
from biasaudit.generators.models.inference import load_model
rng = np.random.default_rng(0)
hour = Speech(rng.random(3600 * 16_000, np.float32), np.ones(90_000, bool), rng, SpeechEncoder("logmel"))
assert load_model({str(fair)!r}, "cpu")(hour).shape == (90_000, 28)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    kilobytes = int(subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout)
    assert kilobytes < 2 << 20


@given(arrays(np.float32, (5, 3), elements=st.integers(-500, 500).map(lambda value: value / 64)))
def test_the_scaler_maps_the_valid_range_to_one_and_back(values):
    track = Track(
        np.vstack([values, np.full((1, 3), 99)]), np.arange(6) < 5, OPENFACE.select(OPENFACE.names[:3])
    )
    scaler = MinMax.fit([track])
    scaled = scaler.scale(values)
    assert scaled.max(axis=0) == pytest.approx((np.ptp(values, axis=0) > 0) * 1.0, abs=1e-4)
    assert scaler.restore(scaled) == pytest.approx(values, abs=1e-5)


def test_standardizing_pools_the_recordings_and_adds_the_speaking_flag():
    fitted = Standardized.fit([np.array([[0.0], [0.0]]), np.array([[4.0], [4.0]])])
    read = fitted.reader(np.array([[0.0], [2.0], [4.0], [8.0]]), np.array([True, False]))
    assert read(slice(0, 2)).tolist() == [[[-1, 1], [0, 1]], [[1, 0], [3, 0]]]
