from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.auditing.motion_words import worded
from biasaudit.core.results import NotApplicable
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.measures.quality import quality
from biasaudit.motion.layout import OPENFACE, Channel, Layout
from tests.measures.motion import UNITS, animate, labels_of, lifelike, lips, mouth, smooth, static


def judge(windows, **recordings):
    found = quality(windows, labels_of(windows), seed=0, **recordings)
    return found, [finding.code for finding in motion_findings(found)]


def mean_face(loudness, speaking, speaker, rng):
    return (speaker + rng.normal(0, 0.003, (len(loudness), 28))) * UNITS


def loop(loudness, speaking, speaker, rng):
    return np.sin(np.arange(len(loudness))[:, None] / 6 + np.arange(28)) * UNITS


def loop_from_anywhere(loudness, speaking, speaker, rng):
    return lips(np.sin(np.arange(len(loudness)) / 6 + rng.uniform(0, 7)))


def arc_over_the_clip(loudness, speaking, speaker, rng):
    return lips(np.sin(np.linspace(0, np.pi, len(loudness))))


def cycles_over_the_clip(loudness, speaking, speaker, rng):
    return lips(np.sin(np.linspace(0, 20 * np.pi, len(loudness))))


def usual_timing_with_noise(loudness, speaking, speaker, rng):
    time = np.arange(len(loudness))
    return lips((time >= 25) & (time < 75)) + 0.2 * smooth_noise(loudness, speaking, speaker, rng)


def fading_noise(loudness, speaking, speaker, rng):
    fade = np.clip((np.arange(len(loudness))[::-1, None] - 20) / 10, 0, 1)
    return fade * white_noise(loudness, speaking, speaker, rng)


def white_noise(loudness, speaking, speaker, rng):
    return rng.normal(size=(len(loudness), 28)) * UNITS


def smooth_noise(loudness, speaking, speaker, rng):
    return smooth(rng, (len(loudness), 28), 4) * UNITS


def late_mouth(loudness, speaking, speaker, rng):
    return lips(np.roll(loudness, 15))


def mouth_over_a_loop(*arguments):
    return 5 * loop(*arguments) * (UNITS < 1) + 0.2 * mouth(*arguments)


def restless_when_loud(loudness, speaking, speaker, rng):
    return lips(loudness * rng.normal(size=len(loudness)))


def melody(loudness, speaking, speaker, rng):
    """Follows something other than loudness, as a generator of pitch does: no level, and still in pauses."""
    return lips(np.roll(smooth(rng, (len(loudness), 1))[:, 0] * (loudness > 0.3), 5))


@pytest.mark.parametrize(
    ("generator", "code"),
    [
        (static, "frozen-motion"),
        (mean_face, "frozen-motion"),
        (loop, "collapsed-motion"),
        (arc_over_the_clip, "collapsed-motion"),
        (cycles_over_the_clip, "collapsed-motion"),
        (loop_from_anywhere, "speech-blind-motion"),
        (usual_timing_with_noise, "speech-blind-motion"),
        (white_noise, "speech-blind-motion"),
        (smooth_noise, "speech-blind-motion"),
    ],
)
def test_worthless_motion_is_blocked(generator, code):
    found, codes = judge(animate(generator, 16, 8))
    assert codes == [code] and next(motion_findings(found)).severity == "blocking"


@pytest.mark.parametrize(
    "generator", [mouth, lifelike, late_mouth, mouth_over_a_loop, restless_when_loud, melody]
)
def test_motion_that_follows_speech_is_not(generator):
    found, codes = judge(animate(generator, 16, 8))
    assert codes == [] and found.speech.state == "follows" and found.headline.interval[0] > 0


def test_noise_that_fades_before_the_end_as_speech_does_is_still_blind():
    found, codes = judge(animate(fading_noise, 16, 3, (60, 100)))
    assert codes == ["speech-blind-motion"] and found.headline.interval[0] > 0


def gestures(seed, lag=None, fading=False):
    """A slow body. It drifts, and with a `lag` is also pushed by bands that leave the loudness alone."""
    rng = np.random.default_rng(seed + 100)
    windows = animate(static, 24, 5, (70, 100), seed)
    spectrum = 40 + 8 * smooth(rng, (len(windows), 100, 9))
    push = 3 * smooth(rng, (len(windows), 100, 12))
    if lag is not None:
        push += np.roll(spectrum - 40, lag, axis=1) / 8 @ rng.normal(0, 0.3, (9, 12))
    if fading:
        to_end = windows.valid.sum(axis=1)[:, None, None] - np.arange(100)[:, None]
        push, spectrum = push * np.clip((to_end - 20) / 10, 0, 1), spectrum * (to_end > 25)
    body = Layout(name="body", channels=tuple(Channel(name=f"j{n}", part="body") for n in range(12)))
    store = (0.01 * push.cumsum(axis=1)).astype(np.float32)
    return replace(windows, store=store, layout=body, spectrum=spectrum.astype(np.uint8))


@pytest.mark.parametrize("lag", [-38, 0, 40])
def test_a_body_that_follows_the_spectrum_loosely_is_not_blocked(lag):
    found, codes = judge(gestures(0, lag))
    assert codes == [] and found.speech.state == "follows" and found.speech.match.view == "pooled"
    assert found.speech.match.lag == pytest.approx(lag / 25, abs=0.1)


@pytest.mark.parametrize("fading", [False, True])
def test_a_body_that_only_drifts_is_blocked(fading):
    assert [judge(gestures(seed, fading=fading))[1] for seed in range(2)] == [["speech-blind-motion"]] * 2


def test_the_channel_and_the_lag_are_named():
    speech = judge(animate(late_mouth))[0].speech
    assert speech.channel == "AU25_r" and "0.60 s" in worded(speech).reason


def test_the_fit_is_the_correlation_of_differences_between_clips():
    def noisy(loudness, speaking, speaker, rng):
        return lips(loudness + rng.normal(0, 0.25, len(loudness)))

    windows = animate(noisy, 16, 12, (100, 101))
    differences = [np.diff(side, axis=0) for side in (windows.read()[:, :, -3], windows.loudness)]
    expected = stats.pearsonr(*((side - side.mean(axis=1, keepdims=True)).ravel() for side in differences))[0]
    assert judge(windows)[0].headline.value == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("speakers", "clips"), [(2, 20), (4, 1), (8, 1)])
def test_too_little_data_is_undecided_and_no_finding(speakers, clips):
    found, codes = judge(animate(smooth_noise, speakers, clips))
    assert found.speech.state == "undecided" and codes == []


def test_few_speakers_still_decide_a_clear_case():
    assert judge(animate(mouth, 4, 4))[0].speech.state == "follows"
    assert judge(animate(white_noise, 4, 20))[1] == ["speech-blind-motion"]


def test_without_audio_the_speaking_mask_serves_if_it_varies():
    def deaf(generator):
        windows = animate(generator)
        return replace(windows, loudness=np.full_like(windows.loudness, np.nan))

    speech = judge(deaf(mouth))[0].speech
    assert (speech.state, speech.cues) == ("follows", ("speaking",))
    for generator, expected in ((white_noise, []), (loop, ["collapsed-motion"]), (static, ["frozen-motion"])):
        windows = deaf(generator)
        found, codes = judge(replace(windows, speaking=np.ones_like(windows.speaking)))
        assert isinstance(found.speech, NotApplicable) and isinstance(found.headline, NotApplicable)
        assert codes == expected


def test_one_animation_for_one_audio_is_no_fault():
    same = animate(mouth, 12, 1, (100, 101))
    first = np.zeros(12, int)
    found, codes = judge(
        replace(same, rows=first, loudness=same.loudness[first], speaking=same.speaking[first])
    )
    assert codes == [] and found.speech.code == "same-audio"


def test_a_gap_in_quality_is_a_warning_that_names_the_groups():
    def worse_for_men(loudness, speaking, speaker, rng):
        return lips(loudness + speaker % 2 * rng.normal(0, 0.5, len(loudness)))

    found, codes = judge(animate(worse_for_men, 16, 4))
    finding = next(motion_findings(found))
    assert codes == ["quality-gap"] and finding.severity == "warning" and "for women" in finding.seen
    groups = found.measure("speech_fit").groups
    assert groups["female"].interval[0] > groups["male"].interval[1]


def test_the_gaps_are_corrected_for_their_number(monkeypatch):
    monkeypatch.setattr("biasaudit.measures.quality.gap_p_value", lambda *_: 0.02)
    generated, recorded = animate(mouth, 6, 2), animate(lifelike, 6, 2)
    found, codes = judge(generated, prepared=generated, recorded=recorded, recorded_prepared=recorded)
    tested = [row.gap_p_value for row in found.measures if row.gap_p_value is not None]
    assert tested == pytest.approx([0.02 * 8] * 8) and codes == []


def test_real_recordings_get_no_finding_until_their_audio_is_shuffled(real_data):
    recordings = read_manifest(real_data / "ravdess" / "manifest.csv").recordings
    windows = cut(
        [recording for recording in recordings if recording.has_behavior], lambda r: r.track(), OPENFACE
    )
    windows = windows.select(windows.valid.sum(axis=1) >= 80)
    found = quality(windows, {}, seed=0)
    assert found.speech.state == "follows" and not list(motion_findings(found))
    other = np.random.default_rng(0).permutation(len(windows))
    shuffled = replace(
        windows,
        loudness=windows.loudness[other],
        speaking=windows.speaking[other],
        spectrum=windows.spectrum[other],
    )
    assert quality(shuffled, {}, seed=0).speech.state == "blind"
