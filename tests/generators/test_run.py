import sys

import numpy as np
import pytest

from biasaudit.core import cache
from biasaudit.core.errors import InputError
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.loader import load
from biasaudit.generators.output_cache import MOST_RESUMABLE
from biasaudit.motion.layout import CHANNELS, OPENFACE
from tests.generators.voices import IDS, read_voices, run, write_voices

SMILE = CHANNELS.index("AU12_r")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return read_voices(tmp_path_factory.mktemp("voices"))


pytestmark = pytest.mark.usefixtures("own_cache")


class Smiler:
    channels = ("AU12_r",)

    def __init__(self, weight=1, fail_at=None, fingerprint=None, name="smiler"):
        self.weight, self.fail_at, self.fingerprint, self.name = weight, fail_at, fingerprint, name
        self.seen = []

    def __call__(self, speech):
        if len(self.seen) == self.fail_at:
            raise RuntimeError("out of memory")
        self.seen.append(speech.frames)
        return self.weight + speech.rng.random(speech.frames)


def animate(generator, corpus, **options):
    return run(load(generator), corpus, corpus.recordings, **options)


def weights(output):
    return {int(output.track(each).to(OPENFACE).values[0, SMILE]) for each in output.recordings}


def test_randomness_comes_from_seed_and_sound_not_from_ids_or_order(corpus, tmp_path):
    forward, backward = Smiler(), Smiler()
    output = animate(forward, corpus)
    renamed = read_manifest(write_voices(tmp_path, [f"z{9 - number}" for number in range(6)]))
    other = run(load(backward), renamed, renamed.recordings[::-1])
    by_length = {each.frames: other.track(each).values for each in other.recordings}
    for each in corpus.recordings:
        assert np.array_equal(output.track(each).values, by_length[each.frames])
    assert len({values[0, 0] for values in by_length.values()}) == 6
    assert forward.seen == backward.seen and forward.seen != sorted(forward.seen)
    assert animate(Smiler(), corpus, seed=1).digest != output.digest


def test_a_generator_that_scribbles_harms_nothing(corpus):
    shared = np.zeros((100, 28))

    def scribbler(speech):
        speech.waveform[:] = 0
        level = speech.features.std()
        speech.features[:], speech.speaking[:], shared[:] = 0, False, level
        return shared[: speech.frames]

    def polite(speech):
        return np.full((speech.frames, 28), float(speech.features.std()))

    digests = {animate(each, corpus, speech_model="logmel").digest for each in (scribbler, polite, scribbler)}
    assert len(digests) == 1
    assert all(each.waveform().any() and each.speaking().any() for each in corpus.recordings)


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(lambda: {}["weights"], "KeyError: 'weights'"), (sys.exit, "sys.exit"), (lambda: np.nan, "NaN in")],
)
def test_a_failure_names_generator_recording_file_and_line(corpus, fault, seen):
    def fragile(speech):
        return np.full((speech.frames, 28), fault() if speech.frames == 60 else 0)

    with pytest.raises(
        InputError, match=rf"(?s)fragile failed on recording r2: .*{seen}.*test_run.py, line \d"
    ):
        animate(fragile, corpus)


def test_without_fingerprint_or_resume_nothing_is_reused(corpus):
    animate(Smiler(1), corpus)
    assert weights(animate(Smiler(2), corpus)) == {2}


def test_resume_keeps_what_was_generated_and_ends_as_an_unbroken_run(corpus):
    with pytest.raises(InputError, match="4 of 6 recordings is kept: add --resume") as failure:
        animate(Smiler(fail_at=4), corpus)
    assert isinstance(failure.value.__cause__, RuntimeError)
    resumed = Smiler()
    digest = animate(resumed, corpus, resume=True).digest
    assert len(resumed.seen) == 2 + 2  # One more of each group, to see that the generator is still the same.
    assert digest == animate(Smiler(), corpus).digest


def test_resume_takes_nothing_from_a_run_before_the_interrupted_one(corpus):
    animate(Smiler(1), corpus)
    with pytest.raises(InputError):
        animate(Smiler(2, fail_at=2), corpus)
    assert weights(animate(Smiler(2), corpus, resume=True)) == {2}


def test_forget_covers_a_generator_whose_turn_never_came(corpus):
    animate(Smiler(), corpus)
    load(Smiler()).forget()
    animate(resumed := Smiler(), corpus, resume=True)
    assert len(resumed.seen) == 6


def test_a_retrained_generator_starts_over_even_with_resume(corpus, caplog):
    animate(Smiler(1), corpus)
    assert weights(animate(Smiler(2), corpus, resume=True)) == {2}
    assert "smiler has changed" in caplog.text


def test_a_later_run_does_not_disturb_an_output_in_use(corpus):
    first = animate(Smiler(1), corpus)
    animate(Smiler(2), corpus)
    assert weights(first) == {1}


def test_a_fingerprint_reuses_output_only_for_the_same_generator_seed_and_audio(corpus, tmp_path):
    def calls(corpus=corpus, seed=0, **declared):
        animate(generator := Smiler(**{"fingerprint": "a"} | declared), corpus, seed=seed)
        return len(generator.seen)

    assert [calls(), calls(), calls(fingerprint="b"), calls(seed=1), calls(name="other")] == [6, 2, 6, 6, 6]
    manifest = write_voices(tmp_path / "copy")
    wave = manifest.with_name("0.wav")
    wave.write_bytes(wave.read_bytes()[:-2] + b"\x10\x10")
    assert calls(read_manifest(manifest)) == 1 + 2  # One of each group is made again, as a sample.
    for path in cache.root().glob("entries/generated/*/*.npz"):
        path.write_bytes(b"PK\x03\x04 cut short")
    assert calls() == 6


def test_a_constant_fingerprint_does_not_keep_a_retrained_generators_old_output(corpus):
    animate(Smiler(1, fingerprint="v1"), corpus)
    assert weights(animate(Smiler(2, fingerprint="v1"), corpus)) == {2}


@pytest.mark.parametrize("changed", [range(50, 65), range(65, 80)])
def test_retraining_that_changes_one_group_alone_is_seen(corpus, changed):
    def face(speech):
        return np.full((speech.frames, 28), 1 + (retrained and speech.frames in changed))

    face.fingerprint = "v1"
    for retrained in (False, True):
        assert weights(animate(face, corpus)) == {1, 1 + retrained}


def test_output_from_before_a_retraining_is_not_mixed_with_later_output(corpus):
    for old in corpus.recordings:
        rest = [each for each in corpus.recordings if each is not old]
        run(load(Smiler(1, fingerprint=old.id)), corpus, [old])
        run(load(Smiler(2, fingerprint=old.id)), corpus, rest)
        assert weights(animate(Smiler(2, fingerprint=old.id), corpus)) == {2}


def test_the_smallest_change_of_a_still_channel_is_seen(corpus):
    def face(speech):
        return {"AU25": speech.speaking, "AU12": smile}

    face.fingerprint = "v1"
    for smile in (0, 0.0005):
        assert animate(face, corpus).track(corpus.recordings[0]).values[0, 0] == pytest.approx(smile)


@pytest.mark.parametrize("fingerprint", ["v1", None])
def test_nothing_is_kept_for_a_generator_that_never_repeats_itself(corpus, fingerprint):
    noise = np.random.default_rng(0)

    def face(speech):
        return weight + noise.random((speech.frames, 28))

    face.fingerprint = fingerprint
    for weight in (1, 2):
        assert weights(animate(face, corpus, resume=True)) == {weight}


def test_the_speech_model_is_in_the_key_of_output_that_used_it(corpus, monkeypatch):
    class Encoder:
        def __init__(self, model, layer, device, apart):
            self.key, self.level = [model, layer], len(model)

        def __call__(self, waveform):
            return np.full(1, self.level)

    def listens(speech):
        return np.full((speech.frames, 28), speech.features[0])

    monkeypatch.setattr("biasaudit.speech.features.SpeechEncoder", Encoder)
    listens.fingerprint = "a"
    outputs = [animate(listens, corpus, speech_model=model) for model in ("x", "xx", "xx")]
    assert [weights(output) for output in outputs] == [{1}, {2}, {2}]
    assert outputs[2].encoder.key == ["xx", None] and animate(Smiler(), corpus).encoder is None
    listens.speech_model = "xxx"
    assert animate(listens, corpus, speech_model="x", speech_layer=3).encoder.key == ["xxx", None]


def test_runs_without_a_fingerprint_take_bounded_space(corpus):
    for number in range(MOST_RESUMABLE + 3):
        for seed in (0, 1):
            run(load(Smiler(name=str(number))), corpus, corpus.recordings[:1], seed=seed)
    assert len(list(cache.root().glob("entries/resumable/*/*"))) == MOST_RESUMABLE


class Batcher(Smiler):
    batch_size = 4
    poison = None

    def batch(self, speeches):
        self.seen.append(len(speeches))
        assert all(speech.frames != self.poison for speech in speeches)
        return [1 + speech.rng.random(speech.frames) for speech in speeches]


def test_batches_give_the_same_output_and_a_failure_is_traced_to_its_recording(corpus):
    batcher = Batcher()
    assert animate(batcher, corpus).digest == animate(Smiler(), corpus).digest
    assert batcher.seen == [4, 2]
    batcher.poison = 65
    with pytest.raises(InputError, match="failed on recording r3: AssertionError"):
        animate(batcher, corpus)
    batcher.batch = lambda speeches: []
    with pytest.raises(InputError, match="0 outputs for a batch"):
        animate(batcher, corpus)


def test_whatever_is_adjusted_or_doubtful_is_noted(corpus):
    def untidy(speech):
        return {"AU12": np.full(speech.frames - (speech.frames == 55), speech.frames == 60) * 50, "row": 0}

    output = animate(untidy, corpus)
    assert output.layout.names == ("AU12_r",)
    assert {note.code: note.recordings for note in output.notes} == {
        "output-length": ("r1",),
        "fields-left-out": tuple(IDS),
        "output-units": ("r2",),
    }


def test_channels_may_not_come_and_go(corpus):
    with pytest.raises(InputError, match=r"differ in their channels.*r2.*AU12_r, AU25_r"):
        animate(lambda speech: {"AU12" if speech.frames == 60 else "AU25": speech.speaking}, corpus)


def test_only_static_animates_recordings_without_audio(tmp_path):
    manifest = write_voices(tmp_path)
    (tmp_path / "t.csv").write_text("timestamp,AU12_r\n" + "".join(f"{n / 25},{n % 3}\n" for n in range(40)))
    manifest.write_text("recording,speaker,gender,audio,behavior\na,s1,female,0.wav,\nb,s2,male,,t.csv\n")
    corpus = read_manifest(manifest)
    still = animate("static", corpus)
    assert [len(still.track(each)) for each in still.recordings] == [50, 40]
    assert np.ptp(still.track(corpus.recordings[1]).values, axis=0).max() == 0
    output = animate(Smiler(), corpus)
    assert [each.id for each in output.recordings] == ["a"]
    assert [(note.code, note.recordings) for note in output.notes] == [("no-audio", ("b",))]
    with pytest.raises(InputError, match="smiler needs audio"):
        run(load(Smiler()), corpus, corpus.recordings[1:])
