from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from biasaudit.measures.swap.assessment import NO_MOTION, assess_swap
from biasaudit.measures.swap.drivers import pitch_share
from biasaudit.measures.swap.pairs import PairedScores
from biasaudit.measures.swap.sign_flips import p_value
from biasaudit.measures.swap.summarized import Summarized
from tests.measures.motion import styled

CHANNELS = ("AU25_r", "AU01_r", "AU12_r")


def low_voice(speakers=16, each=8, seed=0):
    return styled(seed, speakers, each, CHANNELS, style=0.2)


def smiling(windows, accuracy):
    """The last channel is raised until its level alone tells a window from its twin at this accuracy."""
    gap = 2 * stats.norm.ppf(accuracy) * windows.store[..., -1].mean(axis=1).std()
    return replace(windows, store=windows.store + np.float32([0, 0, gap]))


def test_a_planted_change_is_read_at_its_known_accuracy_and_located():
    low = low_voice(40, 20)
    found = assess_swap(smiling(low, 0.75), low)
    assert (found.verdict, found.unit, found.speakers, found.windows) == ("leak", "speaker", 40, 800)
    assert found.balanced_accuracy == pytest.approx(0.75, abs=0.025)
    assert found.interval[0] < 0.75 < found.interval[1]
    [change] = found.changes
    assert (change.channel, change.aspect, change.significant) == ("AU12_r", "level", True)
    assert change.size == pytest.approx(2 * stats.norm.ppf(0.75), rel=1e-3)
    assert assess_swap(low, smiling(low, 0.75)).changes[0].size == pytest.approx(-change.size)


def test_a_plain_change_outlasts_any_correction_and_too_few_speakers_are_called_so():
    low, few = low_voice(20, 2), low_voice(7, 2)
    assert assess_swap(smiling(low, 0.99), low, correction=108).verdict == "leak"
    found = assess_swap(smiling(few, 0.99), few, correction=6)
    assert (found.reason_code, found.p_value) == ("too-few-units", pytest.approx(6 / 2**6))


def test_the_interval_of_a_change_is_that_of_a_paired_t_test():
    low = low_voice(10)
    high = smiling(low_voice(10, seed=1), 0.8)
    change = next(each for each in assess_swap(high, low).changes if each.aspect == "level")
    means = [
        each.store[..., CHANNELS.index(change.channel)].reshape(10, -1).mean(axis=1) for each in (high, low)
    ]
    unit = (change.high - change.low) / change.size
    assert np.multiply(change.interval, unit) == pytest.approx(
        stats.ttest_rel(*means).confidence_interval(), rel=1e-3
    )


def test_the_p_value_of_a_change_in_every_speaker_is_that_of_a_sign_test():
    low = low_voice(7)
    assert assess_swap(smiling(low, 0.8), low).p_value == pytest.approx(stats.binomtest(7, 7).pvalue)


def test_motion_that_ignores_the_voice_passes_once_there_are_enough_speakers():
    assert assess_swap(smiling(low_voice(11), 0.7), low_voice(11)).verdict == "leak"
    passed, doubted = (assess_swap(low_voice(count), low_voice(count)) for count in (11, 10))
    assert (passed.verdict, passed.detectable, passed.changes) == ("pass", False, ())
    assert passed.upper_bound == pytest.approx(1 - 0.5 * 0.1 ** (1 / 11))
    assert (doubted.verdict, doubted.more_units) == ("inconclusive", 2)


def test_a_real_change_under_the_margin_is_a_pass_that_says_so_and_never_a_leak():
    found = assess_swap(smiling(low_voice(24), 0.53), low_voice(24))
    assert (found.verdict, found.detectable) == ("pass", True)
    assert found.reason_code == "under-margin"
    assert assess_swap(smiling(low_voice(8), 0.53), low_voice(8)).verdict == "inconclusive"


def test_a_change_of_the_margins_size_does_not_pass():
    lows = [low_voice(20, seed=seed) for seed in range(20)]
    assert sum(assess_swap(smiling(low, 0.6), low).verdict == "pass" for low in lows) <= 1


def test_the_test_holds_its_level_for_an_unseeded_generator_that_reacts_to_each_speaker_in_its_own_way():
    rng = np.random.default_rng(0)
    owner = np.repeat(np.arange(10), 4)
    draws = rng.normal(size=(200, 2, 40, 12)) + 2 * rng.normal(size=(200, 2, 10, 12))[:, :, owner]
    pairs = (PairedScores.of(each[..., :6], each[..., :0], owner, 6) for each in draws)
    substitutions = draws[:, 0, :, 6:] - draws[:, 1, :, 6:]
    p_values = np.array([p_value(*each, rng) for each in zip(pairs, substitutions, strict=True)])
    assert stats.binomtest(int((p_values <= 0.05).sum()), 200, 0.05, "greater").pvalue > 0.05
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.06)


def test_shapes_that_stand_in_for_each_other_are_detected_though_each_is_used_as_much():
    shapes = np.random.default_rng(0).integers(3, size=(24, 100))
    low = replace(low_voice(8, 3), store=np.eye(3, dtype=np.float32)[shapes])
    assert assess_swap(replace(low, store=np.roll(low.store, 1, axis=2)), low).p_value <= 0.05


def square_waves(rng, speakers):
    """Channels that go on and off at fixed rates, from a random phase."""
    windows, periods = styled(0, speakers, 6, (*CHANNELS, "AU45_r")), np.array([50, 50, 10, 10])
    frames = np.arange(100)[:, None] + rng.integers(100, size=(len(windows), 1, 4))
    return replace(windows, store=(frames % periods < periods // 2).astype(np.float32))


@given(st.integers(0, 2**31))
def test_substitutions_change_only_their_sign_when_the_voices_are_exchanged(seed):
    rng = np.random.default_rng(seed)
    one, other = square_waves(rng, 2), square_waves(rng, 2)
    there, back = Summarized.of(one, other).substitutions, Summarized.of(other, one).substitutions
    assert np.array_equal(there, -back)


def test_periodic_motion_that_ignores_the_voice_is_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    p_values = np.array([assess_swap(*(square_waves(rng, 24) for _ in "ab")).p_value for _ in range(20)])
    assert stats.binomtest(int((p_values <= 0.05).sum()), 20, 0.05, "greater").pvalue > 0.01


def test_a_faint_change_beside_unseeded_noise_is_not_made_a_leak():
    def voice(seed, lift):
        windows = styled(seed, 12, 3)
        rough = np.random.default_rng(0).normal(size=(36, 100))  # in smooth motion, the lift is plain to see
        windows.store[..., 0] = rough + lift * (np.arange(100) % 50 == 0)
        return windows

    assert sum(assess_swap(voice(seed, 0.2), voice(99 - seed, 0)).detectable for seed in range(1, 9)) <= 1


def test_motion_that_comes_later_in_one_voice_is_a_leak():
    low = low_voice()
    low = replace(low, loudness=low.store[..., 0])
    assert assess_swap(replace(low, store=np.roll(low.store, 5, axis=1)), low).verdict == "leak"


def test_one_voice_is_judged_by_its_utterances_and_says_so():
    low = low_voice(1, 14)
    for high, verdict in ((smiling(low, 0.9), "leak"), (low, "pass")):
        found = assess_swap(high, low)
        assert (found.verdict, found.unit, found.speakers, found.utterances) == (verdict, "utterance", 1, 14)


@pytest.mark.parametrize("speakers", [2, 5])
def test_a_few_voices_get_a_verdict_each_and_one_together(speakers):
    low = low_voice(speakers, 14)
    for high, verdict in ((smiling(low, 0.95), "leak"), (low, "pass")):
        found = assess_swap(high, low)
        assert (found.verdict, found.unit, found.units) == (verdict, "utterance", 14 * speakers)
        assert {name: each.verdict for name, each in found.voices.items()} == dict.fromkeys(
            low.speakers, verdict
        )


def test_one_voice_that_leaks_is_not_averaged_away_and_its_p_value_is_corrected_for_six_tests():
    low = low_voice(5, 10)
    first = (low.owner == 0)[:, None, None]
    found = assess_swap(replace(low, store=np.where(first, smiling(low, 0.85).store, low.store)), low)
    assert (found.verdict, found.leaking_voice, found.units) == ("leak", low.speakers[0], 10)
    assert found.p_value == pytest.approx(6 * stats.binomtest(10, 10).pvalue)
    assert found.interval[0] > 0.5 and len(found.scores) == found.utterances == 50


def test_a_few_voices_do_not_pass_while_one_has_too_little_speech_or_none():
    low = low_voice(3, 14)
    short = low.select(np.arange(11, 42))
    for found in (assess_swap(short, short), assess_swap(low, low, sampled={"whisperer": 14})):
        assert (found.verdict, found.reason_code) == ("inconclusive", "unsettled-voices")
        assert [each.verdict for each in found.voices.values()].count("inconclusive") == 1


def test_a_few_speakers_with_one_utterance_each_are_too_few_speakers():
    found = assess_swap(low_voice(4, 1), low_voice(4, 1))
    assert (found.reason_code, found.unit, found.voices) == ("too-few-units", "speaker", {})


def test_nothing_passes_when_most_utterances_could_not_be_compared():
    low = low_voice(24, 2)
    assert assess_swap(low, low, left_out={"whisper": 10}).verdict == "pass"
    assert assess_swap(low, low, left_out={"whisper": 48}).verdict == "inconclusive"
    found = assess_swap(low.select(np.arange(0, 48, 2)), low)
    assert (found.verdict, found.left_out) == ("inconclusive", {NO_MOTION: 24})
    nothing = low.select(np.arange(0))
    found = assess_swap(nothing, nothing, left_out={"whisper": 3})
    assert (found.verdict, found.balanced_accuracy, found.left_out) == ("inconclusive", None, {"whisper": 3})


def test_a_reaction_that_shows_only_while_nobody_speaks_is_a_leak():
    low = low_voice()
    idle = np.arange(len(low)) % 8 < 3
    low = replace(low, speaking=low.speaking & ~idle[:, None])
    high = replace(low, store=np.where(idle[:, None, None], smiling(low, 0.99).store, low.store))
    found = assess_swap(high, low)
    assert (found.verdict, found.windows, found.clearest.channel) == ("leak", len(low), "AU12_r")
    assert assess_swap(low, low).verdict == "pass"


def test_windows_without_speech_do_not_water_a_change_down():
    low = low_voice(16, 20)
    speaks = (np.arange(len(low)) % 5 == 0)[:, None] & low.speaking
    low = replace(low, speaking=speaks)
    high = replace(low, store=np.where(speaks[..., None], smiling(low, 0.75).store, low.store))
    assert assess_swap(high, low).balanced_accuracy > 0.68


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_share_of_pitch_is_the_planted_one(share):
    def voice(seed, part):
        return replace(plain := low_voice(24, seed=seed), store=plain.store + np.float32([0, 0, 2 * part]))

    found = pitch_share(voice(0, 1), voice(1, 0), lambda: (voice(2, share), voice(3, 1 - share)), "speaker")
    assert found.value == pytest.approx(share, abs=0.06) and found.interval[0] <= share <= found.interval[1]
    assert pitch_share(voice(0, 0), voice(0, 0), None, "speaker") is None


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([2.0**-10, 2.0**10]))
def test_neither_the_motions_scale_nor_which_voice_comes_first_changes_the_answer(seed, scale):
    high, low = low_voice(8, 4, seed), low_voice(8, 4, seed + 1)
    found = assess_swap(high, low)
    turned = assess_swap(*(replace(each, store=each.store * scale) for each in (low, high)))
    assert turned.balanced_accuracy == pytest.approx(found.balanced_accuracy, abs=0.02)
    assert turned.p_value == pytest.approx(found.p_value, abs=0.02)
