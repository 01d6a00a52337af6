"""Which recordings the swap samples, and which voices it gives them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.recording import AudioFacts, Recording
from biasaudit.corpus.swapped import allowance, sample


@pytest.fixture(scope="module")
def corpus_of():
    """Recordings of these lengths in seconds, for each speaker. The sample never reads their audio."""
    empty = Corpus.from_arrays(speakers=["a"], labels={}, waveforms=[np.ones(640)])

    def recording(speaker, number, seconds):
        name, frames = f"{speaker}-{number}", np.ones(seconds * 25)
        facts = AudioFacts(frames > 0, frames, seconds * 16_000, name)
        return Recording(id=name, speaker=str(speaker), columns={}).with_audio(frames, facts)

    def make(speakers, lengths):
        made = [recording(speaker, *each) for speaker in range(speakers) for each in enumerate(lengths)]
        return replace(empty, recordings=tuple(made))

    return make


def test_a_large_corpus_is_sampled_by_speaker_and_long_recordings_stay_whole(corpus_of):
    assert allowance(1000, 1e6, 5) == (90, 10)
    takes = sample(corpus_of(100, [600, 600]))
    assert len({take.recording.speaker for take in takes}) == len(takes) == 24
    assert {take.recording.seconds for take in takes} == {600}


def test_a_few_long_recordings_among_many_short_ones_get_their_share(corpus_of):
    takes = sample(corpus_of(40, [60] + [3] * 20))
    assert (
        sum(take.recording.seconds == 60 for take in takes) >= len({t.recording.speaker for t in takes}) / 2
    )


@pytest.mark.parametrize(("speakers", "recordings"), [(11, 1), (12, 3), (40, 1), (1, 12), (90, 2)])
def test_the_voices_cover_the_range_of_adults_with_a_good_share_at_each_end(corpus_of, speakers, recordings):
    takes = sample(corpus_of(speakers, [5] * recordings))
    high, low = np.array([[voice.pitch for voice in take.voices] for take in takes]).T
    assert high.min() < 180 and low.max() > 135 and high.min() > low.max()
    assert np.mean(high > 270) >= 0.16 and np.mean(low < 82) >= 0.16


def test_a_recording_gets_the_same_voices_whatever_else_is_sampled(corpus_of):
    corpus = corpus_of(50, [8] * 5)
    assert {take.key for take in sample(corpus, ["3", "7"])} < {
        take.key for take in sample(corpus, total=900)
    }


@pytest.mark.parametrize(("lengths", "takes"), [([30] * 20, 16), ([6], 1), ([120] * 3, 16), ([1800], 2)])
def test_each_of_a_few_voices_gets_enough_takes_if_it_has_the_speech(corpus_of, lengths, takes):
    found = sample(corpus_of(3, lengths))
    assert set(Counter(take.recording.speaker for take in found).values()) == {takes}
    assert len({take.key for take in found}) == len(found)


@pytest.mark.parametrize("speakers", [6, 8, 12, 14, 23, 24])
def test_few_speakers_get_their_one_recording_in_several_pairs_of_voices(corpus_of, speakers):
    takes = sample(corpus_of(speakers, [12]))
    assert 24 <= len({take.key for take in takes}) == len(takes) < 48
    assert len(set(Counter(take.recording.speaker for take in takes).values())) == 1


def test_repeats_of_long_recordings_are_bounded(corpus_of):
    assert len(sample(corpus_of(6, [1800]))) == 6
    assert len(sample(corpus_of(6, [300]))) == 12
    assert len(sample(replace(corpus_of(6, [12]), beyond_cap=frozenset({"more"})))) == 6
