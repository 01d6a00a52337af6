import re
from pathlib import Path

import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.corpus.corpus import Corpus

LABELS = {
    "Gender": ["F", "Female ", "m", "", "woman", "non-binary"],
    "age band": {"a": "Young", "b": "young", "c": "old", "e": "old"},
    "emotion": ["sad", "happy", "sad", "sad", "sad", "sad"],
}


@pytest.fixture
def corpus():
    return Corpus.from_arrays(speakers=list("aabcde"), labels=LABELS)


def test_spellings_are_merged_and_missing_labels_are_reported(corpus):
    labels = corpus.labels("gender")
    assert labels.group == {"a": "female", "b": "male", "d": "female", "e": "non-binary"}
    assert labels.groups == ("female", "male", "non-binary")
    assert labels.merged == {"female": ["F", "Female", "woman"], "male": ["m"]}
    assert labels.missing == ("c",)


def test_an_intersection_needs_every_label(corpus):
    labels = corpus.labels(["gender", "Age Band"])
    assert labels.attribute == "gender + age_band"
    assert labels.group == {"a": "female + Young", "b": "male + Young", "e": "non-binary + old"}
    assert labels.missing == ("c", "d")


def test_a_speaker_with_two_labels_is_an_error(corpus):
    with pytest.raises(
        InputError, match="Speaker a has more than one emotion: 'sad' in recording 0, 'happy'"
    ):
        corpus.labels("emotion")
    assert list(corpus.speaker_columns()) == ["gender", "age_band"]


def test_part_of_a_corpus(corpus):
    assert [one.id for one in corpus.of({"a", "e"}).recordings] == ["0", "1", "5"]
    assert corpus.of(corpus.speakers).digest == corpus.digest != corpus.of({"a"}).digest


def test_arrays_are_resampled_and_cleaned_like_files(rows, ramp, talk):
    table = rows(fps=30)
    table.loc[40:45, ["success", "AU12_r"]] = 0
    samples = (talk(rate=48_000) * 32767).astype(np.int16)
    corpus = Corpus.from_arrays(
        speakers=[7],
        labels={"gender": ["f"]},
        tracks=[table],
        waveforms=[samples],
        fps=30,
        sample_rate=48_000,
    )
    (recording,) = corpus.recordings
    assert recording.speaker == "7"
    np.testing.assert_allclose(recording.track().values, ramp(100), atol=1e-6)
    assert (recording.waveform() - talk()).std() < 0.01
    assert recording.speaking().sum() == pytest.approx(50, abs=2)


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs/corpus.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"## From Python.*?```python(.*?)```", page, re.S)[1], names)
    assert [recording.frames for recording in names["corpus"].recordings] == [250] * 3


def test_later_changes_to_the_arrays_do_not_reach_the_corpus(ramp, talk):
    track, waveform, mask = ramp(100), talk(), np.ones(100, bool)
    corpus = Corpus.from_arrays(
        speakers=["a"], labels={}, tracks=[track], waveforms=[waveform], speaking=[mask]
    )
    track[:], waveform[:], mask[:] = 0, 0, False
    assert corpus.recordings[0].prepared().values.any()
    assert corpus.recordings[0].waveform().any()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"tracks": [np.zeros((9, 28))]}, "`tracks` has 1 items for 2 recordings"),
        ({"tracks": [np.zeros((28, 100)), None]}, r"recording 0 has 28 rows of 100 values.*Transpose"),
        ({"tracks": [[["a"] * 28], None]}, "holds no motion"),
        ({"tracks": [np.eye(28)] * 2}, "Different speakers have the same track"),
        ({"waveforms": [np.zeros((2, 16_000)), None]}, r"shape \(samples,\) or \(samples, channels\)"),
        ({"waveforms": [None, np.full(9, np.nan)]}, "recording 1 has the sample nan"),
        (
            {"waveforms": [np.zeros(64_000), None], "tracks": [np.eye(28), None]},
            "ends at 1.12 s.*lasts 4.00 s",
        ),
        ({"tracks": [np.eye(28), None], "speaking": [[True], None]}, "Give 28 bools"),
        ({"labels": ["f", "m"]}, "does not name its columns"),
        ({"splits": ["train", None]}, "the split 'train'"),
        ({"channels": ["smile"], "tracks": [np.eye(28), None]}, "where the layout has 1"),
    ],
)
def test_bad_arrays_are_named(parts, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_arrays(speakers=["a", "b"], **{"labels": {"gender": ["f", "m"]}} | parts)
