import numpy as np
import pytest

from biasaudit.auditing import faces
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.corpus.corpus import Corpus
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.track import Track


def smiling(frames):
    values = np.zeros((750, 28), np.float32)
    values[frames, OPENFACE.index("AU12_r")] = 3
    return Track(values, np.ones(750, bool), OPENFACE)


@pytest.mark.parametrize("side_by_side", [True, False])
def test_the_player_traces_the_named_channel_and_opens_where_it_differs(side_by_side, talk):
    corpus = Corpus.from_arrays(
        speakers=["a", "b"],
        labels={"gender": {"a": "f", "b": "m"}},
        waveforms=[talk(30), talk(30, pitch=120)],
        sample_rate=16_000,
    )
    first, second = corpus.recordings
    late, never = smiling(slice(600, 640)), smiling(slice(0))
    if side_by_side:
        shown, telling = [(first, {"g": late, "low": never})], ["AU12_r"]
    else:
        shown, telling = [(first, {"g": late}), (second, {"g": never})], {"g": ["AU12_r"]}
    player = faces.player(shown, Pseudonyms(corpus, enabled=True), telling=telling)
    clip = player.clips[0]
    assert 600 <= clip.start + clip.opens_at < 640
    assert clip.tracks["g"]["AU12_r"][clip.opens_at] == 3 and len(clip.speaking) == faces.MOST_FRAMES
    assert (player.drawing("g").kind, player.drawing("g").traces[0].channel) == ("face", "AU12_r")
