"""Groups that were recorded differently: what is blamed on the set-up, and what is still a leak."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.set_up import alike_speakers, differing_columns
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.traits import RESOLUTIONS, traits_of
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.track import Track
from biasaudit.report.set_up import TRAITS
from tests.measures.leakage.corpora import (
    SMILE,
    at_30_fps,
    noiseless,
    raised,
    recorded_with,
    recordings,
    still_in_pauses,
    swelling,
)
from tests.measures.leakage.judging import judge
from tests.measures.leakage.treated_audio import stored_differently

BRIEF = ((12, 12), (12, 12))
UNEQUAL_CLIPS = {"seconds": ((3, 4), (2.5, 3.5)), "clips": 4, "mask_only": True}
UNEQUAL_PAUSES = {"seconds": BRIEF, "talk": (0.8, 0.55), "mask_only": True}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def blamed(found):
    assert (found.verdict, found.reason_code, found.more_speakers) == ("inconclusive", "set-up", None)
    return {each.trait: each.means for each in found.set_up.differences}


def panel_of(classes, strata=None):
    names = [f"{number:03d}" for number in range(len(classes))]
    labels = dict(zip(names, map(str, classes), strict=True))
    return Panel.gather(np.array(names), labels, strata and dict(zip(names, strata, strict=True)))


def test_the_timing_of_a_recording_is_counted_over_its_frames_once(rng):
    windows, _ = recordings(rng, 1, seconds=((10, 10),) * 2)
    frames = windows.frame_numbers
    speaking = ((frames >= 25) & (frames < 100)) | ((frames >= 150) & (frames < 200))
    valid = windows.valid & ((frames < 110) | (frames >= 135))
    found = traits_of(stretches(replace(windows, speaking=speaking, valid=valid)), generated=True)
    expected = {"length": 10, "gaps": 0.1, "speaking": 125 / 225, "pauses": 2 / 9 * 60}
    expected |= {"opening_silence": 1, "closing_silence": 2}
    assert {name: each[0] for name, each in found.items() if np.isfinite(each[0])} == pytest.approx(expected)


def test_every_trait_has_words():
    assert TRAITS.keys() == RESOLUTIONS.keys()


def test_a_trait_differs_in_its_mean_or_its_spread_but_not_by_a_trifle(rng):
    classes = np.arange(60) % 2
    traits = {
        "level": rng.normal(0, 3, 60) + 6 * classes,
        "length": 4 + classes * np.tile([1, 1, -1, -1], 15),
        "bandwidth": 7000.0 + 100 * classes,
        "pauses": np.repeat(rng.normal(20, 5, 30), 2),
        "noise": np.where(classes, np.nan, rng.normal(size=60)),
    }
    assert differing_columns(traits, panel_of(classes), 0).keys() == {"level", "length"}


def test_strata_keep_to_the_control_and_never_span_a_gap(rng):
    narrow = np.arange(62) < 29
    panel = panel_of((narrow ^ (np.arange(62) % 9 == 0)).astype(int), strata=list("ab" * 31))
    strata = alike_speakers(rng.normal(size=(62, 1)) + 20 * narrow[:, None], panel).strata
    for kept_apart in (narrow, panel.strata):
        assert (np.count_nonzero(stats.contingency.crosstab(strata, kept_apart).count, axis=1) == 1).all()
    assert len(set(strata)) >= 8


@pytest.mark.parametrize("generated", [False, True])
def test_one_process_at_two_frame_rates_is_blamed_on_the_rate(rng, generated):
    corpus = recordings(rng, 30, seconds=BRIEF, cue=at_30_fps)
    assert judge(corpus, rng, generated=generated).verdict == "leak"
    found = judge(recorded_with(corpus, "frame_rate", 30, 25), rng, generated=generated)
    assert blamed(found)["frame_rate"] == pytest.approx({"female": 30, "male": 25})
    assert found.set_up.balanced_accuracy == pytest.approx(1)


def test_one_fixed_length_for_each_group_is_blamed_on_the_length():
    rng = np.random.default_rng(1)
    corpus = recordings(rng, 30, seconds=((8, 8), (5, 5)), clips=2, cue=swelling)
    assert blamed(judge(corpus, rng, generated=True))["length"] == pytest.approx({"female": 8, "male": 5})


@pytest.mark.parametrize("cue", [None, still_in_pauses, noiseless])
def test_unequal_pauses_excuse_a_generator_but_not_recorded_behavior(rng, cue):
    corpus = recordings(rng, 60, cue=cue, **UNEQUAL_PAUSES)
    assert judge(corpus, rng).verdict == "leak"
    speaking = blamed(judge(corpus, rng, generated=True))["speaking"]
    assert speaking == pytest.approx({"female": 0.8, "male": 0.55}, abs=0.03)


@pytest.mark.parametrize("corpus", [UNEQUAL_CLIPS, UNEQUAL_PAUSES | {"talk": (0.75, 0.62)}])
def test_a_generator_that_is_read_better_than_the_set_up_is_a_leak(rng, corpus):
    found = judge(recordings(rng, 60, cue=raised(SMILE, 0.4), **corpus), rng, generated=True)
    assert (found.verdict, found.set_up.lead_p_value <= 0.05) == ("leak", True)
    assert judge(recordings(rng, 60, **corpus), rng, generated=True).verdict != "leak"


@pytest.mark.slow
def test_real_women_who_speak_a_little_more_do_not_excuse_a_wider_mouth(real_data, rng):
    corpus = read_manifest(real_data / "librispeech" / "manifest.csv")
    labels, layout = corpus.labels().group, OPENFACE.select(["AU25_r", "AU26_r"])

    def track(one):
        gain = 1 + 0.15 * (labels[one.speaker] == "female") + rng.normal(0, 0.05)
        values = np.c_[gain * one.loudness(), one.speaking()].astype(np.float32)
        return Track(values, np.ones(one.frames, bool), layout)

    found = judge((cut(corpus.recordings[:140], track, layout), labels), rng, generated=True)
    assert found.verdict == "leak" and found.balanced_accuracy < 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_modest_leak_is_not_blamed_on_a_slight_difference_in_pauses(seed):
    rng = np.random.default_rng(seed)
    corpus = recordings(rng, 140, seconds=BRIEF, talk=(0.83, 0.79), cue=raised(SMILE, 0.02))
    found = judge(corpus, rng, generated=True)
    assert found.verdict == "leak" and found.balanced_accuracy < 0.72


def test_real_men_of_whom_half_were_gently_filtered_are_blamed_on_the_treble(real_data, rng):
    found = judge(stored_differently(rng, "muffled", (1, 0), 30), rng, generated=True)
    assert "noise_treble" in blamed(found) and found.set_up.alike_p_value is None


def test_real_men_of_whom_half_were_stored_at_8_khz_are_blamed_on_the_bandwidth(real_data, rng):
    windows, labels = stored_differently(rng, "8 kHz", (1, 0), 20)
    assert judge((replace(windows, conditions={}), labels), rng, generated=True).verdict == "leak"
    bandwidth = blamed(judge((windows, labels), rng, generated=True))["bandwidth"]
    assert bandwidth == pytest.approx({"a": 4000, "b": 8000}, abs=300)
