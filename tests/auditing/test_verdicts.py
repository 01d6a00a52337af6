"""What the verdicts say in a whole audit of small simulated corpora."""

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.measures.leakage.results import Leakage
from biasaudit.report.verdicts import LabelWords

FRAMES = 280
WOMEN = np.arange(20) % 2 == 0


def corpus(women_get, talk=(0.6, 0.6), **columns):
    rng = np.random.default_rng(0)
    masks = [np.repeat(rng.random(FRAMES // 10) < talk[int(not woman)], 10) for woman in WOMEN]
    tracks = []
    for number, (woman, mask) in enumerate(zip(WOMEN, masks, strict=True)):
        track = pd.DataFrame({"pose_Rz": rng.normal(0, 0.05, FRAMES), "AU12_r": rng.normal(1, 0.1, FRAMES)})
        for channel, change in women_get(number, mask).items():
            track[channel] += change * woman
        tracks.append(track)
    return biasaudit.Corpus.from_arrays(
        speakers=[f"person-{number:02d}" for number in range(len(WOMEN))],
        labels={"gender": np.where(WOMEN, "female", "male").tolist(), **columns},
        tracks=tracks,
        speaking=masks,
        waveforms=[rng.normal(0, 0.1, FRAMES * 640) * mask.repeat(640) for mask in masks],
        simulated=True,
    )


def findings(result):
    return {each.code: each for each in result.findings}


@pytest.mark.parametrize("cue", [lambda _, mask: {"pose_Rz": 0.3}, lambda _, mask: {"AU12_r": 1.0 * ~mask}])
@pytest.mark.short_training
def test_the_recordings_are_judged_as_recorded(cue):
    assert biasaudit.audit(corpus(cue), only="leakage").sources[0].verdict == "leak"


@pytest.mark.short_training
def test_a_far_out_speaker_is_named_by_pseudonym_and_a_controlled_column_keeps_its_warning():
    smiling = corpus(lambda number, _: {"AU12_r": 2.5 * (number == 4)}, age=np.where(WOMEN, 20, 50).tolist())
    result = biasaudit.audit(smiling, only="leakage", control="age")
    (far,) = result.sources[0].far_out
    assert ("speaker", far.speaker, "person-04") in result.key
    assert f"{far.speaker} (female; level of AU12_r" in findings(result)["far-out-speakers"].seen
    assert "age" in findings(result)["groups-differ"].seen


def test_a_generator_that_hears_only_the_mask_is_not_blamed_for_the_corpus():
    def lips(speech):
        return pd.DataFrame({"AU25_r": 2.0 * speech.speaking})

    result = biasaudit.audit(corpus(lambda *_: {}, talk=(0.85, 0.4)), lips, only="leakage")
    source = result.sources[1]
    assert (source.verdict, source.leakage.detectable) == ("inconclusive", True)
    assert "differ in share of speech" in source.sentence
    assert "pause alike" in findings(result)["corpus-set-up"].remedy
    assert "pause alike" in result._repr_html_()


@pytest.mark.short_training
def test_tracks_of_one_process_at_two_frame_rates_are_blamed_on_the_rate(tmp_path):
    voices, rng = corpus(lambda *_: {}), np.random.default_rng(1)
    for recording, woman in zip(voices.recordings, WOMEN, strict=True):
        times = np.arange(0, FRAMES / 25, 1 / (30 if woman else 25))
        track = pd.DataFrame({"timestamp": times, "AU12_r": rng.normal(1, 0.1, len(times))})
        track.to_csv(tmp_path / f"{recording.id}.csv", index=False)
    result = biasaudit.audit(voices, tmp_path, only="leakage")
    source = result.sources[1]
    assert (source.verdict, source.leakage.balanced_accuracy > 0.9) == ("inconclusive", True)
    assert "frame rate (30.0 fps for women, 25.0 fps for men)" in source.sentence
    assert "set-up alone reads 100.0%" in source.sentence
    assert "one frame rate" in findings(result)["corpus-set-up"].remedy

    assert "only cause" not in LabelWords(source.leakage).sentence
    assert "not the only cause" in LabelWords(source.leakage, swap_leaks=True).sentence


def test_the_sentence_of_a_pass_says_what_it_rules_out():
    counts = {
        "speakers": 100,
        "windows": 1700,
        "groups": {"a": 50, "b": 50},
        "small_groups": {},
        "unlabelled": 0,
    }
    lengths = {"steady_line": 0.75, "window_seconds": 4, "speaker_seconds": 60}
    leakage = Leakage(
        verdict="pass",
        reason_code="under-margin",
        balanced_accuracy=0.5,
        chance=0.5,
        margin=0.1,
        **counts,
        **lengths,
    )
    sentence = LabelWords(leakage).sentence
    assert "60% from 4 s of motion" in sentence
    assert "75% from the 60 s of a speaker's pooled windows" in sentence
