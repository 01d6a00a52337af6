"""Findings and effects in each kind of layout, on generators whose nature is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.auditing.motion_words import worded
from biasaudit.measures.leakage.effects import locate
from biasaudit.measures.leakage.outliers import far_out
from biasaudit.measures.quality import quality
from biasaudit.motion.layout import OPENFACE, Channel, Layout
from biasaudit.motion.rotations import joint_channels
from biasaudit.motion.skeletons import SMPLX_JOINTS, joint_part
from biasaudit.motion.vocabulary import ARKIT, KNOWN, RHUBARB
from biasaudit.report.phrases import difference, group_difference, phrase
from tests.measures.motion import animate, labels_of, mouth, smooth


def body(joints):
    channels = [each for joint in joints for each in joint_channels(joint, joint_part(joint), upright=True)]
    return Layout(name="body", channels=channels)


UNNAMED = Layout(name="custom", channels=[Channel(name=f"c{place}") for place in range(6)])
BODY, HEAD = body(SMPLX_JOINTS[:22]), body(["head", "jaw"])


def six(vectors):
    matrices = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix()
    return matrices[:, :, 1:].transpose(0, 2, 1).reshape(len(vectors), -1)


def blendshapes(loudness, speaker, rng):
    values = 0.2 + 0.05 * smooth(rng, (len(loudness), 52), 4)
    values[:, ARKIT.index("jawOpen")] += 0.3 * loudness
    return values


def visemes(loudness, speaker, rng):
    shape = np.where(
        loudness > 0, np.digitize(loudness + rng.normal(0, 0.2, len(loudness)), [0.3, 0.5, 0.7]), 8
    )
    return np.eye(9)[shape]


def jaw(loudness, speaker, rng):
    vectors = 0.05 * smooth(rng, (len(loudness), 6), 4) * [1, 1, 1, 0.2, 0, 0]
    vectors[:, 3] += 0.15 * loudness
    return six(vectors)


def gestures(loudness, speaker, rng):
    """Faces backward. Every joint moves a little faster when the speech is loud."""
    vectors = 0.02 * np.cumsum(rng.normal(size=(len(loudness), 66)) * (1 + 0.15 * loudness[:, None]), axis=0)
    vectors[:, 1] += np.pi
    return six(vectors)


def in_units(scale, offset):
    return lambda loud, _, rng: (
        offset + scale * (smooth(rng, (len(loud), 6)) + 3 * loud[:, None] * np.eye(6)[2])
    )


GENERATORS = {
    "blendshapes": (blendshapes, ARKIT),
    "visemes": (visemes, RHUBARB),
    "jaw": (jaw, HEAD),
    "gestures": (gestures, BODY),
    "metres": (in_units(3e-4, 1.6), UNNAMED),
    "degrees": (in_units(20, 0), UNNAMED),
}


def windows_of(generator, layout, speakers=16, clips=6):
    return animate(lambda loud, _, who, rng: generator(loud, who, rng), speakers, clips, layout=layout)


def blocking(windows):
    findings = list(motion_findings(quality(windows, {}, seed=0)))
    return [each.code for each in findings if each.severity == "blocking"]


@pytest.mark.parametrize("name", GENERATORS)
def test_only_still_or_deaf_motion_is_blocked(name):
    generator, layout = GENERATORS[name]
    lively = windows_of(generator, layout)
    assert blocking(lively) == []
    assert blocking(replace(lively, store=lively.store[:, :1].repeat(100, axis=1))) == ["frozen-motion"]

    def deaf(loudness, speaker, rng):
        return generator(np.clip(0.4 + 0.3 * smooth(rng, (len(loudness), 1))[:, 0], 0, 1), speaker, rng)

    assert blocking(windows_of(deaf, layout)) == ["speech-blind-motion"]


def test_without_a_mouth_the_beats_are_the_fit():
    found = quality(windows_of(gestures, BODY), {}, seed=0)
    assert worded(found).speech.reason.startswith("The overall speed of the body follows")
    assert found.headline.interval[0] > 0.05


def test_with_a_mouth_the_fit_is_the_mouths_although_the_brows_fit_better():
    def brows(loudness, speaker, rng):
        values = blendshapes(0 * loudness, speaker, rng)
        values[:, ARKIT.index("browInnerUp")] = loudness
        return values

    found = quality(windows_of(brows, ARKIT), {}, seed=0)
    assert (found.speech.state, found.speech.channel) == ("follows", "browInnerUp")
    assert abs(found.headline.value) < 0.05 and "The mouth moves, but" in worded(found).speech.reason


def test_tiny_motion_is_frozen_in_known_units_and_doubted_in_unknown_ones():
    assert blocking(windows_of(lambda *given: 0.01 * blendshapes(*given), ARKIT, 6, 2)) == ["frozen-motion"]
    found = quality(windows_of(in_units(3e-4, 0), UNNAMED, 6, 2), {}, seed=0)
    assert [each.code for each in motion_findings(found)] == ["unknown-scale"]
    assert blocking(windows_of(in_units(1e-7, 1.6), UNNAMED, 6, 2)) == ["frozen-motion"]


def test_lip_sync_compares_mouths_across_layouts_and_the_rest_says_why_not():
    def exact(loudness, speaker, rng):
        return six(loudness[:, None] * [0, 0, 0, 0.2, 0, 0])

    found = quality(windows_of(exact, HEAD, 4, 2), {}, recorded=animate(mouth, 4, 2), seed=0)
    assert found.measure("lip_sync").overall.value == pytest.approx(1)
    assert found.measure("dtw").overall.code == "other-channels"


def test_a_turn_across_180_degrees_is_reported_in_degrees():
    def turned(loudness, speaker, rng):
        degrees = (176, 186)[speaker % 2] + rng.normal(0, 0.2, (len(loudness), 1))
        return six(np.radians(degrees) * [0, 1, 0, 0, 0, 0])

    windows = windows_of(turned, HEAD, 12, 2)
    first, *others = locate(windows, labels_of(windows))
    assert phrase(first) == "head turn is 186.0° for men and 176.0° for women (head_y)"
    assert first.part == "head" and {each.channel for each in others} == {"head_y"}


@pytest.mark.parametrize(
    ("channel", "aspect", "means", "words"),
    [
        ("mouthPucker", "level", {"female": 2, "male": 1}, "women pout more (mouthPucker)"),
        ("AU26_r", "level", {"female": 1, "male": 2, "x": 1.5}, "men drop the jaw more than women (AU26)"),
        ("AU12_r", "level", {"old": 1, "young": 0}, "people in group old smile more (AU12)"),
        ("AU12_r", "speed", {"female": 2, "male": 1}, "smile changes faster for women (AU12)"),
        (
            "headRoll",
            "range",
            {"female": 0.1, "male": 0.05},
            "head tilt varies more for women, 5.7° against 2.9° (headRoll)",
        ),
    ],
)
def test_a_difference_in_words(channel, aspect, means, words):
    assert group_difference(KNOWN[channel], aspect, means) == words


def test_words_for_other_sides_and_for_a_channel_without_any():
    assert difference(UNNAMED["c3"], "level", {"one": 0, "the other": 1}) == "c3 is higher for the other"
    tilt = difference(OPENFACE["pose_Rz"], "level", {"one": -1e-4, "the other": 1e-4})
    assert tilt == "head tilt is 0.01° for the other and −0.01° for one (pose_Rz)"


def test_a_rare_viseme_makes_nobody_far_out_but_a_held_one_does():
    def rare(loudness, speaker, rng):
        values = np.zeros((len(loudness), 9))
        values[40 : 40 + 5 * (rng.random() < 0.1), 5] = 1
        return np.maximum(values, np.eye(9)[5] * (speaker == 3))

    windows = windows_of(rare, RHUBARB, 24, 3)
    assert [each.speaker for each in far_out(windows, labels_of(windows))] == ["s003"]


@pytest.mark.parametrize("frames", range(150, 525, 50))
def test_a_constant_channel_differs_in_its_level_alone(frames):
    def constant(loudness, _, who, __):
        return np.full((len(loudness), 1), (0.45, 0.12)[who % 2])

    windows = animate(constant, 24, 1, (frames, frames + 1), layout=OPENFACE.select(["AU12_r"]))
    assert [each.aspect for each in locate(windows, labels_of(windows))] == ["level"]
