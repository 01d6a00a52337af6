"""Leaks that a mean over windows or groups would hide."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.effects import locate
from biasaudit.measures.leakage.outliers import far_out
from biasaudit.measures.leakage.steady import steady_bound
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import SPEECH_LAGS, summarize
from biasaudit.motion.layout import CHANNELS, OPENFACE
from tests.made_up_windows import windows_from
from tests.measures.leakage.corpora import (
    SMILE,
    late_lips,
    raised,
    recordings,
    restless_in_pauses,
    rising_smile,
    waving_smile,
)
from tests.measures.leakage.judging import judge, judge_rows, streams

BRIEF = ((20, 20), (20, 20))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def named(groups, windows):
    labels = {f"s{number:03d}": group for number, group in enumerate(groups)}
    return np.repeat(list(labels), windows), labels


def humped_smile(values, speaking, first):
    values[:, SMILE] += 0.3 * first * np.cos(np.linspace(0, 2 * np.pi, len(values)))
    return values


def fading_smile(values, speaking, first):
    gain = np.linspace(1.6, 0.4, len(values))[:: 1 if first else -1]
    values[:, SMILE] = 1.4 + (values[:, SMILE] - values[:, SMILE].mean()) * gain
    return values


def early_nods(values, speaking, first):
    values[:, 8] = np.roll(values[:, 8], -5 * first)
    return values


@pytest.mark.parametrize(
    "cue", [rising_smile, humped_smile, waving_smile, fading_smile, late_lips, early_nods, restless_in_pauses]
)
def test_slow_change_and_timing_against_the_speech_are_leaks(rng, cue):
    found = judge(recordings(rng, 30, seconds=((30, 30),) * 2, cue=cue), rng, generated=True)
    assert (found.verdict, found.best_probe) == ("leak", "course")


@pytest.mark.parametrize(
    ("cue", "aspect", "channel"), [(rising_smile, "rise", "AU12_r"), (late_lips, "sync", "AU25_r")]
)
def test_they_are_located(rng, cue, aspect, channel):
    first = locate(*recordings(rng, 20, seconds=BRIEF, cue=cue))[0]
    assert (first.aspect, first.channel, first.significant) == (aspect, channel, True)
    if aspect == "rise":
        assert first.means == pytest.approx({"female": 0.8, "male": -0.8}, abs=0.15)


@given(st.integers(0, 2**31), st.floats(1.5, 30))
def test_a_steady_rise_is_measured_whole_in_recordings_of_any_length(seed, seconds):
    def ramp(values, speaking, first):
        return np.arange(len(values))[:, None] / len(values) * np.full(values.shape, 0.8)

    windows = stretches(
        recordings(np.random.default_rng(seed), 3, seconds=((seconds, 2 * seconds),) * 2, cue=ramp)[0]
    )
    rise, recording = summarize(windows).aspects(windows)[3][:, 0], windows.recording_numbers
    assert np.bincount(recording, rise) / np.bincount(recording) == pytest.approx(0.8, abs=1e-3)


def test_stirring_is_the_correlation_of_movement_with_speech(rng):
    speaking, values = rng.random((1, 100)) < 0.5, rng.normal(size=(1, 100, 2))
    values[..., 1] = np.linspace(0, 1, 100)
    found = summarize(windows_from(values, ["a"], OPENFACE.select(CHANNELS[:2]), speaking=speaking)).stirring[
        0
    ]
    expected = stats.pearsonr(np.abs(np.diff(values[0, :, 0])), speaking[0, 1:] * 1.0).statistic
    assert found == pytest.approx([expected, 0], abs=1e-5)


def test_a_cue_in_few_windows_that_tells_every_speaker_is_a_leak(rng):
    def greeting(values, speaking, first):
        values[:, SMILE] = rng.normal(size=len(values) // 25).repeat(25) * 0.1
        values[slice(25) if first else slice(-25, None), SMILE] += 3
        return values

    found = judge(recordings(rng, 60, cue=greeting), rng)
    assert found.verdict == "leak"
    assert found.balanced_accuracy < 0.6 < 0.9 < found.pooled_accuracy


def test_a_fair_lively_generator_passes_and_says_over_what_length(rng):
    found = judge(recordings(rng), rng, generated=True)
    assert (found.verdict, found.window_seconds, found.speaker_seconds) == ("pass", 4, 60)
    assert 0.5 < found.steady_bound < found.steady_line == 0.75


def test_following_is_the_correlation_with_delayed_loudness(rng):
    loudness, values = rng.random((1, 100)).astype(np.float32), rng.normal(size=(1, 100, 1))
    found = summarize(windows_from(values, ["a"], OPENFACE.select(["pose_Rx"]), loudness=loudness)).following[
        :, 0, 0
    ]
    motion = stats.zscore(values[0, :, 0])
    delayed = np.correlate(motion, stats.zscore(loudness[0]), "full")[99 + np.array(SPEECH_LAGS)] / 100
    assert found == pytest.approx([stats.pearsonr(motion, np.arange(100)).statistic, 0, *delayed], abs=1e-5)


def test_a_pass_holds_for_each_group_against_the_rest(rng):
    speaker, labels = named([f"g{number % 24:02d}" for number in range(240)], 8)
    features = rng.normal(size=(len(speaker), 4))
    features[:, 0] += 6 * np.array([labels[name] == "g07" for name in speaker])
    found = judge_rows(features, speaker, labels)
    assert found.upper_bound < found.chance + found.margin
    assert found.verdict == "leak"


def test_one_group_in_doubt_is_named_and_fair_groups_pass(rng):
    speaker, labels = named("abcdef" * 80, 6)
    features = rng.normal(size=(len(speaker), 4))
    assert judge_rows(features, speaker, labels).verdict == "pass"
    features[:, 0] += 0.55 * np.array([labels[name] == "e" for name in speaker])
    found = judge_rows(features, speaker, labels)
    assert (found.verdict, found.doubtful_group) == ("leak", "e")


def test_a_steady_cue_that_pools_to_the_line_does_not_pass():
    def passes(speakers, gap):
        speaker, labels = named("ab" * (speakers // 2), 64)
        cue = gap * np.outer([labels[name] == "a" for name in speaker], np.eye(12)[0])
        found = [judge_rows(rng.normal(size=cue.shape) + cue, speaker, labels) for rng in streams(10, gap)]
        return sum(each.verdict == "pass" for each in found)

    assert passes(30, 2 * stats.norm.ppf(0.75) / 8) <= 1
    assert passes(80, 0) >= 8


def test_the_steady_bound_covers_the_true_accuracy_nineteen_times_in_twenty(rng):
    classes = np.arange(30) % 3 == 0
    shift = 2 * stats.norm.ppf(0.75) * classes[:, None]
    bounds = [steady_bound(rng.normal(size=(30, 1)) + shift, classes.astype(int)) for _ in range(2000)]
    assert np.mean(np.array(bounds) > 0.75) == pytest.approx(0.95, abs=0.015)


def test_far_out_speakers_are_named_with_their_group(rng):
    windows, labels = recordings(rng, 60, seconds=((8, 8),) * 2, style=1)
    values = windows.read()
    values[np.isin(windows.speaker, ["s000", "s020", "s040"]), :, SMILE] += 2.5
    found = far_out(replace(windows, store=values), labels)[:3]
    assert {(each.speaker, each.group, each.aspect, each.channel) for each in found} == {
        (name, "female", "level", "AU12_r") for name in ("s000", "s020", "s040")
    }


def test_ordinary_styles_are_seldom_far_out():
    corpora = (recordings(rng, 24, seconds=((8, 8),) * 2, style=1) for rng in streams(20, "ordinary"))
    assert sum(bool(far_out(*corpus)) for corpus in corpora) <= 3


def test_a_trifle_among_identical_speakers_is_not_far_out(rng):
    speaker, labels = named("ab" * 10, 2)
    values = np.tile(rng.normal(size=(1, 100, 1)), (40, 1, 1))

    def found(amount):
        shifted = values + amount * (speaker == "s003")[:, None, None]
        return [
            each.speaker
            for each in far_out(windows_from(shifted, speaker, OPENFACE.select(["pose_Rx"])), labels)
        ]

    assert (found(3), found(0.1)) == (["s003"], [])


def test_a_group_that_differs_as_a_whole_has_no_far_out_speakers(rng):
    groups = ("female", "male", "male", "male")
    assert far_out(*recordings(rng, 24, seconds=BRIEF, groups=groups, cue=raised(SMILE, 2.5))) == ()


def test_a_control_does_not_hide_that_a_passing_source_is_readable(rng):
    speaker, labels = named("ab" * 400, 1)
    strata = {name: "xy"[(number + (number < 80)) % 2] for number, name in enumerate(labels)}
    features = (
        rng.normal(size=(8000, 1)) + 0.2 * np.repeat([each == "x" for each in strata.values()], 10)[:, None]
    )
    features += 0.4 * rng.normal(size=(800, 1)).repeat(10, axis=0)
    found = judge_rows(features, speaker.repeat(10), labels, strata)
    assert found.uncontrolled_p_value <= 0.05 < found.p_value
    assert (found.verdict, found.detectable) == ("pass", True)


@given(st.integers(0, 2**31), st.floats(1.2, 12))
def test_stretches_have_one_length_and_cover_every_valid_frame(seed, seconds):
    rng = np.random.default_rng(seed)
    windows, _ = recordings(rng, 4, seconds=((seconds, 2 * seconds),) * 2)
    windows = replace(windows, valid=windows.valid & (windows.frame_numbers % 7 != 3))
    even = stretches(windows)

    def frames(each):
        where, frame = np.nonzero(each.valid)
        values = each.read()[where, frame, 0].tolist()
        return set(zip(each.recording[where], each.frame_numbers[where, frame], values, strict=True))

    assert even.valid.all()
    assert frames(even) == frames(windows)


def test_the_probes_cannot_read_how_many_frames_a_window_has(rng):
    speaker, labels = named("ab" * 20, 10)
    short = np.array([labels[name] == "a" for name in speaker])[:, None]
    valid = ~short | (np.arange(100) < 50)
    values = rng.normal(size=(len(speaker), 100, len(CHANNELS)))
    found = assess_windows(windows_from(values, speaker, OPENFACE, valid=valid), labels, network=False)
    assert found.leakage.balanced_accuracy < 0.56
    assert not found.leakage.detectable


def test_a_slight_difference_in_timing_does_not_excuse_a_plain_leak(rng):
    def smiles_or_frowns(values, speaking, first):  # no summary's mean differs, only its spread
        values[:, 13] += first * rng.choice([-1, 1])
        return values

    corpus = recordings(rng, 80, seconds=((4, 4),) * 2, clips=10, talk=(0.75, 0.65), cue=smiles_or_frowns)
    found = judge(corpus, rng, generated=True)
    assert (found.verdict, found.set_up is not None) == ("leak", True)
