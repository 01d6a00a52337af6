"""The price of treatments whose effect is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import TREATMENTS
from biasaudit.measures.losses import BeforeAndAfter
from biasaudit.measures.price import price
from biasaudit.measures.results import Price
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.track import Track
from biasaudit.motion.vocabulary import ARKIT
from tests.measures.talking import LETTERS, LOUDNESS, MOUTH, SPEAKERS, mouth_windows, shapes

OTHER = np.roll(LOUDNESS, 7, axis=0)
NOISE = np.random.default_rng(0).normal(0, 0.1, LOUDNESS.shape)
WOMEN = np.array([int(name[1:]) % 2 == 0 for name in SPEAKERS])[:, None]
GROUPS = dict(zip(SPEAKERS.tolist(), np.where(WOMEN[:, 0], "female", "male").tolist(), strict=True))


def face(**channels):
    channels = {"jawOpen": 0.6 * LOUDNESS} | channels
    values = np.dstack([each + 0 * LOUDNESS for each in channels.values()])
    return mouth_windows(values, ARKIT.select(channels))


def blinks(seed, share=1.0):
    rng, lids = np.random.default_rng(seed), np.zeros(LOUDNESS.shape)
    for row, start in enumerate(rng.integers(10, 80, len(lids))):
        lids[row, start : start + 6] = np.array([0.3, 0.8, 1, 0.7, 0.35, 0.1]) * (rng.random() < share)
    return lids


def sway(seed):
    return gaussian_filter1d(np.random.default_rng(seed).normal(size=LOUDNESS.shape), 6, axis=1)


def test_the_same_motion_costs_nothing():
    found = price(mouth_windows(shapes()), mouth_windows(shapes()), 0, LETTERS)
    kept = [found.motion_kept, found.fit_kept, found.lip_reading_kept, found.closures_kept, found.jitter]
    assert [*kept, found.likeness.value] == pytest.approx([1] * 6) and found.flaws == ()
    assert Price.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize(
    ("jaw", "flaw"),
    [
        (0.3 * LOUDNESS + 0.1, "stillness"),
        (0 * LOUDNESS, "stillness"),
        (0.6 * LOUDNESS + NOISE, "noise"),
        (0.3 * LOUDNESS + 0.5 * OTHER, "deafness"),
        (0.6 * OTHER, "deafness"),
        (0.6 * LOUDNESS + 0.3, "out_of_range"),
    ],
)
def test_each_way_to_cheat_is_flagged(jaw, flaw):
    assert flaw in price(face(), face(jawOpen=jaw), 0).flaws


def test_the_figures_are_those_of_their_definitions():
    jaw = 0.3 * (LOUDNESS + NOISE)
    found = price(face(), face(jawOpen=jaw), 0)
    old, new = ((each - each.mean(axis=1, keepdims=True)).reshape(16, -1) for each in (0.6 * LOUDNESS, jaw))
    correlations = [np.corrcoef(*pair)[0, 1] for pair in zip(old, new, strict=True)]
    assert found.likeness.value == pytest.approx(np.mean(correlations))
    assert found.motion_kept == pytest.approx(new.std(axis=1).mean() / old.std(axis=1).mean(), rel=1e-4)
    bends = np.abs(np.diff(jaw, 2)).sum() / np.abs(np.diff(0.6 * LOUDNESS, 2)).sum()
    assert [found.jitter, found.parts[0].jitter] == pytest.approx([bends] * 2, rel=1e-3)


def test_lost_blinks_are_flagged_although_the_eyes_move_as_much():
    before = face(eyeBlinkLeft=blinks(0), eyeSquintLeft=0.5 + sway(0) / 2)
    found = price(before, face(eyeBlinkLeft=blinks(0, 0.3), eyeSquintLeft=0.5 + sway(0)), 0)
    eyes = found.parts[1]
    assert found.parts_with("brief_events") == ("eyes",) and eyes.motion_kept > 0.8
    assert eyes.events_kept == pytest.approx(blinks(0, 0.3).sum() / blinks(0).sum())


def test_one_stilled_part_is_flagged_although_the_mean_hides_it():
    lips = dict(zip(MOUTH.names, shapes().transpose(2, 0, 1), strict=True))
    found = price(face(**lips, browInnerUp=0.5 + sway(0) / 4), face(**lips, browInnerUp=0.5), 0)
    assert found.motion_kept > 0.9 and found.parts_with("stillness") == ("brows",)


def test_a_noisy_engine_whose_lips_are_as_good_has_no_flaw():
    def engine(seed):
        lips = dict(zip(MOUTH.names, shapes(noise=0.4, seed=seed).transpose(2, 0, 1), strict=True))
        return face(**lips, eyeBlinkLeft=blinks(seed, 0.7), browInnerUp=0.5 + sway(seed))

    for seed in range(1, 4):
        found = price(engine(0), engine(seed), 0, LETTERS, groups=GROUPS, regenerated=True)
        assert found.likeness.value < 0.4 and found.flaws == ()


def test_lips_that_no_longer_close_or_come_late_are_flagged():
    before = mouth_windows(shapes())
    assert "closures" in price(before, mouth_windows(shapes(closing=False)), 0, LETTERS).flaws
    assert "lip_reading" in price(before, mouth_windows(np.roll(shapes(), 10, axis=1)), 0, LETTERS).flaws


def test_weights_that_add_up_to_more_than_the_generator_gives_are_out_of_range():
    turn = 0.7 * (sway(0) > 0)
    before, after = (face(mouthPucker=turn, mouthFunnel=other) for other in (0.7 - turn, turn))
    assert "out_of_range" in price(before, after, 0).flaws
    assert "out_of_range" not in price(before, after, 0, regenerated=True).flaws


@pytest.mark.parametrize(
    ("name", "leak", "neutral"),
    [
        ("browInnerUp", 0.5 + sway(0) * np.where(WOMEN, 1, 0.2), 0.5 + 0.2 * sway(0)),
        ("browInnerUp", 0.5 + NOISE * np.where(WOMEN, 1, 0.1), 0.5 + NOISE),
        ("eyeBlinkLeft", blinks(0) * WOMEN, 0),
        ("cheekPuff", np.where(WOMEN, 0.7, 0.1) + NOISE[:, :1], 0.4),
    ],
)
def test_removing_the_leak_itself_is_no_flaw(name, leak, neutral):
    pair = face(**{name: leak}), face(**{name: neutral})
    assert price(*pair, 0).flaws != () and price(*pair, 0, groups=GROUPS).flaws == ()


def test_a_loss_for_one_group_alone_is_flagged():
    after = face(browInnerUp=0.5 + sway(0) * np.where(WOMEN, 1, 0.65))
    assert price(face(browInnerUp=0.5 + sway(0)), after, 0, groups=GROUPS).flaws == ("stillness",)


def test_one_mood_for_every_take_loses_the_expressiveness():
    mood = np.tile([0.2, 0.5, 0.8], 16)[:, None]
    found = price(*(face(browInnerUp=level + sway(0) / 4) for level in (mood, 0.5)), 0, groups=GROUPS)
    assert found.flaws == ("expressiveness",) and found.parts[1].motion_kept == pytest.approx(1, abs=1e-3)


def test_a_single_voice_is_judged_by_its_recordings():
    pair = (face(eyeBlinkLeft=lids) for lids in (blinks(0), 0))
    found = price(*(replace(each, speaker=np.full(len(each), "one")) for each in pair), 0)
    assert "brief_events" in found.flaws


def test_stretched_bones_are_flagged_and_other_poses_are_not():
    channels = (Channel(name=f"joint_{n}", part="body", kind="position", usual=(-2, 2)) for n in range(9))
    layout = Layout(name="arm", channels=tuple(channels))

    def arm(seed, forearm=1.0):
        turns = (np.dstack([LOUDNESS, 3 * sway(seed + bone), sway(seed)]).reshape(-1, 3) for bone in (0, 9))
        upper, lower = (Rotation.from_rotvec(turn).apply([0, 1, 0]).reshape(48, 100, 3) for turn in turns)
        return mouth_windows(np.dstack([0 * upper, upper, upper + forearm * lower]), layout)

    assert price(arm(0), arm(1), 0).bone_error == pytest.approx((0, 0), abs=1e-5)
    found = price(arm(0), arm(0, forearm=0.9), 0)
    assert "bone_lengths" in found.flaws and found.bone_error[1] == pytest.approx(0.1 / np.sqrt(2), rel=1e-3)


def test_a_loss_is_shown_by_a_paired_t_test():
    rng = np.random.default_rng(0)
    for _ in range(50):
        before, after = rng.normal([[2], [1.3]], 0.7, (2, 10))
        shown = stats.ttest_rel(after, before, alternative="less").pvalue < 0.005
        assert BeforeAndAfter(before, after, np.zeros(10)).fell_below(1)[0] == shown


@pytest.mark.parametrize(("treatment", "flaw"), [("evening", "noise"), ("student", "brief_events")])
def test_fitted_treatments_are_flagged_for_what_they_do_to_blinks(treatment, flaw):
    """They mix in a student, which cannot foresee a blink, and make the lids twitch."""
    rng = np.random.default_rng(0)
    before = face(eyeBlinkLeft=blinks(0, 0.5))
    heard = [Bands.of(rng.normal(0, 0.1, 64000) * row.repeat(640), np.ones(100, bool)) for row in LOUDNESS]
    tracks = [Track(values, np.ones(100, bool), before.layout) for values in before.read()]
    fitted = Fitted.fit(TREATMENTS[treatment], heard, tracks)
    after = np.array([fitted(*pair).values for pair in zip(heard, tracks, strict=True)])
    assert "eyes" in price(before, replace(before, store=after), 0, groups=GROUPS).parts_with(flaw)


def test_a_jaw_that_opens_a_little_less_loses_no_brief_events():
    found = price(face(), face(jawOpen=0.85 * 0.6 * LOUDNESS), 0, regenerated=True)
    assert found.parts[0].events_kept == pytest.approx(1, abs=0.01) and found.flaws == ()
