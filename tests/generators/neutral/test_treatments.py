"""Evening, the student and the stream, on arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import sqrtm
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation
from scipy.stats import rankdata

from biasaudit.core.errors import InputError
from biasaudit.generators.neutral.coupling import AMPLE, RIDGE, STRIDE, recoupled, usual_axes
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.scope import AHEAD, PAST, PRIOR, Scope
from biasaudit.generators.neutral.stream import DELAY, Stream
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import TREATMENTS, Treatment
from biasaudit.generators.voice import voice
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.rotations import joint_channels
from biasaudit.motion.track import Track
from biasaudit.speech.speaking import loudness

EVENING, STUDENT = Treatment(name="", student=0), Treatment(name="", student=1)
SPEECH = [voice("", 12, pitch) for pitch in (105, 120, 135, 190, 210, 230)]
HEARD = [Bands.of(each.waveform, each.speaking) for each in SPEECH]
IS_HIGH = [0, 0, 0, 1, 1, 1]


def track(values, channels=None, valid=None):
    channels = channels or [Channel(name=f"c{number}") for number in range(values.shape[1])]
    valid = np.ones(len(values), bool) if valid is None else valid
    return Track(values.astype(np.float32), valid, Layout(name="test", channels=tuple(channels)))


def wander(seed, width=1, smooth=3.0):
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=(300, width)), smooth, axis=0)
    return noise / noise.std(axis=0)


def treated(treatment, tracks):
    fitted = Fitted.fit(treatment, HEARD, tracks)
    return [fitted(heard, each).values for heard, each in zip(HEARD, tracks, strict=True)]


def ratio(measure, motions):
    """Of the high voices to the low ones."""
    found = [measure(each[heard.speaking]) for each, heard in zip(motions, HEARD, strict=True)]
    return np.mean(found[3:]) / np.mean(found[:3])


@given(arrays(float, st.tuples(st.integers(1, 130), st.just(2)), elements=st.integers(0, 5)))
def test_ranks_are_scipys_within_the_scope(values):
    ones, count = np.ones((1, len(values))), len(values)
    expected = (rankdata(values, axis=0) - 0.5 + PRIOR / 2) / (count + PRIOR)
    assert Scope(live=False).ranks(values, ones)[0] == pytest.approx(expected)
    frame = max(count - 4, 0)
    recent = values[max(frame - PAST, 0) : frame + AHEAD + 1]
    expected = (rankdata(recent, axis=0)[min(frame, PAST)] - 0.5 + PRIOR / 2) / (len(recent) + PRIOR)
    assert Scope(live=True).ranks(values, ones)[0, frame] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("motion", "measure"),
    [
        (lambda seed, high: 0.3 + 0.3 * high + 0.05 * wander(seed), np.mean),
        (lambda seed, high: 0.5 + 0.05 * (1 + high) * wander(seed), np.std),
        (
            lambda seed, high: 0.05 * wander(seed, smooth=2 - high),
            lambda x: np.abs(np.diff(x, axis=0)).mean(),
        ),
    ],
    ids=["level", "range", "pace"],
)
def test_evening_takes_out_what_differs_between_voices_and_keeps_the_course(motion, measure):
    before = [motion(seed, high) for seed, high in enumerate(IS_HIGH)]
    after = treated(EVENING, list(map(track, before)))
    assert ratio(measure, before) > 1.7
    assert ratio(measure, after) == pytest.approx(1, abs=0.2)
    assert min(np.corrcoef(a[:, 0], b[:, 0])[0, 1] for a, b in zip(before, after, strict=True)) > 0.8


@pytest.mark.parametrize("smooth", [2, 6])
def test_evening_gives_every_voice_the_same_correlation_between_channels(smooth):
    def gap(motions):
        found = [np.corrcoef(each.T)[0, 1] for each in motions]
        return np.mean(found[3:]) - np.mean(found[:3])

    before = [wander(seed, 2, smooth) @ [[1, high - 0.3], [0, 1]] for seed, high in enumerate(IS_HIGH)]
    after = treated(EVENING, list(map(track, before)))
    assert gap(before) > 0.6 and abs(gap(after)) < 0.15
    assert min(np.corrcoef(a[:, 0], b[:, 0])[0, 1] for a, b in zip(before, after, strict=True)) > 0.8


def test_recoupling_is_the_transport_between_normal_distributions():
    values, weights = wander(0, 2, 12), np.array([np.ones(300), np.zeros(300)])
    values = np.linalg.qr(values - values.mean(axis=0))[0] * 300**0.5  # Uncorrelated, with variance 1
    usual = np.array([[1, 0.6], [0.6, 1]])
    axes = usual_axes([values @ np.linalg.cholesky(usual).T], [weights], np.zeros(2), np.ones(2, bool))
    change = (recoupled(values, values, weights, axes, np.zeros(2)) - values) / STRIDE
    transport = sqrtm((usual + RIDGE * np.eye(2)) / (1 + RIDGE))
    assert change[5:-5] == pytest.approx((values @ transport - values)[5:-5], abs=0.01)
    brief = (recoupled(values, values, weights * AMPLE / 1200, axes, np.zeros(2)) - values) / STRIDE
    assert np.abs(brief).mean() < 0.3 * np.abs(change).mean()


@pytest.mark.parametrize("live", [False, True])
def test_smooth_motion_stays_smooth(live):
    before = [high + 0.05 * wander(seed, smooth=6) for seed, high in enumerate(IS_HIGH)]
    after = treated(Treatment(name="", student=0, live=live), list(map(track, before)))
    old, new = (np.abs(np.diff(each, 2, axis=1)).mean() for each in (before, after))
    assert new < 1.5 * old and ratio(np.mean, after) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("slow", "rough"), [(30, 0), (6, 10)])
def test_many_slow_channels_are_not_shaken_into_the_usual_correlation(slow, rough):
    before = [np.hstack([wander(seed, slow, 12), wander(seed + 10, rough, 0.6)]) for seed in range(6)]
    after = treated(EVENING, list(map(track, before)))
    old, new = (np.abs(np.diff(each, 2, axis=1)).mean(axis=(0, 1)) for each in (before, after))
    assert (new < 2 * old).all() and np.corrcoef(np.ravel(before), np.ravel(after))[0, 1] > 0.85


def test_recoupling_leaves_choices_alone_deep_in_a_pause():
    def shapes(seed, speaking):
        return track(np.eye(6)[(speaking | (wander(seed + 9)[:, 0] > 0)) * wander(seed, 6).argmax(axis=1)])

    tracks = [shapes(seed, each.speaking) for seed, each in enumerate(HEARD)]
    fitted, early = Fitted.fit(Treatment(name="", student=0.5), HEARD, tracks), np.arange(300) < 100
    for heard, each in zip(HEARD, tracks, strict=True):
        still = track(np.where(early[:, None], each.values, np.eye(6)[0]))
        made = fitted(Bands(heard.power * early[:, None], heard.speaking & early), still).values
        assert not np.ptp(made[140:], axis=0).any()


def test_gaps_do_not_slow_the_motion_between_them():
    before, valid = [100 + wander(seed, smooth=1.5) for seed in range(6)], np.arange(300) % 60 > 2
    fitted = Fitted.fit(EVENING, HEARD, list(map(track, before)))
    whole, broken = (fitted(HEARD[0], track(before[0], valid=each)).values for each in (None, valid))
    old, new = (np.abs(np.diff(each[:, 0]))[valid[1:] & valid[:-1]].mean() for each in (whole, broken))
    assert new == pytest.approx(old, rel=0.1)


def test_a_student_learns_the_lips_and_never_sees_the_generators_output_again():
    lips = [loudness(each.waveform)[:, None] for each in SPEECH]
    fitted = Fitted.fit(
        STUDENT, HEARD, [track(each + high) for each, high in zip(lips, IS_HIGH, strict=True)]
    )
    made = fitted(HEARD[0], track(lips[0])).values
    assert np.corrcoef(made[:, 0], lips[0][:, 0])[0, 1] > 0.95
    assert np.array_equal(made, fitted(HEARD[0], track(wander(0))).values)


@pytest.mark.parametrize("treatment", [EVENING, TREATMENTS["evening"], TREATMENTS["student"]])
def test_rotations_choices_ranges_constants_and_gaps_stay_what_they_are(treatment):
    def motion(seed, high):
        turn = Rotation.from_rotvec(0.2 * wander(seed, 3) + [0, 3 + 0.3 * high, 0]).as_matrix()
        shapes = np.eye(3)[(wander(seed + 10, 3) + 2 * high * np.eye(3)[0]).argmax(axis=1)]
        blink, weight = wander(seed + 20) > 1.2 - high, (0.3 * wander(seed + 30)).clip(0, 0.75)
        six = turn[:, :, 1:].transpose(0, 2, 1).reshape(-1, 6)
        return np.hstack([six, shapes, blink, weight, np.full((300, 1), 0.25)])

    channels = [*joint_channels("head", "head"), *(Channel(name=name) for name in "abcdef")]
    valid = (np.arange(300) < 100) | (np.arange(300) > 120)
    before = [motion(seed, high) * valid[:, None] for seed, high in enumerate(IS_HIGH)]
    after = treated(treatment, [track(each, channels, valid) for each in before])
    assert not after[0][~valid].any()
    frames = np.concatenate([each[valid] for each in after])
    axes = frames[:, :6].reshape(-1, 2, 3)
    assert axes @ axes.swapaxes(1, 2) == pytest.approx(
        np.broadcast_to(np.eye(2), (len(axes), 2, 2)), abs=1e-4
    )
    assert axes[:, 1, 2].max() < -0.5, "it still faces backward"
    assert set(frames[:, 6:10].ravel()) == {0, 1} and (frames[:, 6:9].sum(axis=1) == 1).all()
    assert (frames[:, 10].min(), frames[:, 11].min(), frames[:, 11].max()) == (0, 0.25, 0.25)
    assert frames[:, 10].max() <= 0.75
    for column in (6, 9) if treatment.student else ():  # Without a guide, a choice's frames all tie.
        assert ratio(lambda x, column=column: x[:, column].mean(), before) > 1.7
        assert ratio(lambda x, column=column: x[:, column].mean(), after) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("frames", [1, 2, 50])
def test_silence_and_the_shortest_clips_give_a_resting_face(live, frames):
    lips = [track(loudness(each.waveform)[:, None]) for each in SPEECH]
    fitted = Fitted.fit(Treatment(name="", student=0.5, live=live), HEARD, lips)
    made = fitted(Bands.of(np.zeros(640 * frames), np.zeros(frames, bool)), track(np.zeros((frames, 1))))
    assert len(made) == frames and np.ptp(made.values) == 0 and made.values.max() < 0.01


def test_other_channels_are_refused():
    fitted = Fitted.fit(EVENING, HEARD, [track(wander(seed)) for seed in range(6)])
    with pytest.raises(InputError, match="only one of the two has c1"):
        fitted(HEARD[0], track(wander(0, 2)))


@pytest.mark.parametrize("step", [3, 70])
def test_a_stream_trails_by_four_frames_and_gives_what_the_whole_recording_gives(step):
    tracks = [track(wander(seed, 2) + high) for seed, high in enumerate(IS_HIGH)]
    fitted = Fitted.fit(Treatment(name="", student=0.5, live=True), HEARD, tracks)
    stream, speech, parts = Stream(fitted), SPEECH[4], []
    for first in range(0, 300, step):
        frames, samples = slice(first, first + step), slice(640 * first, 640 * (first + step))
        parts.append(stream.push(speech.waveform[samples], speech.speaking[frames], tracks[4].values[frames]))
        assert sum(map(len, parts)) == max(min(first + step, 300) - DELAY, 0)
    assert (DELAY + 1) * 40 == 200
    whole = fitted(HEARD[4], tracks[4]).values
    assert np.concatenate([*parts, stream.close()]) == pytest.approx(whole, abs=1e-4)
    with pytest.raises(InputError, match="1 frames take 640 samples"):
        stream.push(np.zeros(100), [True], np.zeros((1, 2)))


@pytest.mark.parametrize("treatment", [EVENING, STUDENT])
def test_a_switch_beside_a_category_leaves_it_one_shape_in_every_frame(treatment):
    def motion(seed, heard):
        shapes = np.eye(4)[heard.speaking * (1 + wander(seed, 3).argmax(axis=1))]
        nod = heard.speaking & (wander(seed + 10)[:, 0] > 0.5)  # Never on with the first shape
        return np.column_stack([nod, shapes])

    channels = [Channel(name="nod"), *(Channel(name=f"shape_{each}", kind="category") for each in "XABC")]
    after = np.concatenate(treated(treatment, [track(motion(*each), channels) for each in enumerate(HEARD)]))
    assert (after[:, 1:].sum(axis=1) == 1).all() and after[:, 0].any()


def test_the_order_of_a_tracks_columns_does_not_matter():
    tracks = [track(wander(seed, 2) + np.array([0, 5])) for seed in range(len(HEARD))]
    mixed = [
        each.to(each.layout.select(["c1", "c0"])) if seed % 2 else each for seed, each in enumerate(tracks)
    ]
    assert mixed[1].channels == ("c1", "c0")
    assert np.array_equal(treated(EVENING, mixed), treated(EVENING, tracks))
