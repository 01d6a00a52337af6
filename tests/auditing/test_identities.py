"""Identities in a report: from their table to the third verdict, the gate and the baseline."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.auditing.baseline import compare
from biasaudit.auditing.identities import SECONDS_IF_NOISY
from biasaudit.core.errors import InputError
from biasaudit.generators.loader import load
from biasaudit.report.conclusion import conclusion
from biasaudit.report.sources import caveats
from biasaudit.speech.audio import sound_hash
from biasaudit.speech.speaking import loudness
from tests.auditing.swap_cases import pitch
from tests.generators.voices import run

pytestmark = pytest.mark.short_training(whole_swap=True)

EXAMPLES = Path(__file__).parents[2] / "examples"
EIGHT = pd.read_csv(EXAMPLES / "identities.csv")
TWO = EIGHT[EIGHT.identity.isin(["F1", "M1"])]


def smiling(amount):
    """A generator whose smile is `amount(identity, speech)` above its usual one."""

    def face(speech):
        smile = 0.3 + np.cumsum(speech.rng.normal(0, 0.005, speech.frames))
        own = amount(speech.identity.get("identity", ""), speech)
        return {"jawOpen": 0.7 * loudness(speech.waveform), "mouthSmileLeft": smile + own}

    return face


ignores = smiling(lambda *_: 0)
stereotyped = smiling(lambda name, _: 0.3 * name.startswith("F"))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return biasaudit.simulate(
        tmp_path_factory.mktemp("voices"), speakers=16, clips=1, seconds=4, tracks=False
    )


@pytest.fixture(autouse=True)
def one_round(monkeypatch):
    """A second round takes 800 runs, and few of these tests are about it."""
    monkeypatch.setattr("biasaudit.auditing.identities.SECONDS_IF_NOISY", 1)


@pytest.fixture(scope="module")
def audit(manifest):
    def audited(generator, identities=EIGHT, **options):
        named = {"model": generator}
        return biasaudit.audit(
            manifest.parent / "audio", named, identities=identities, only="identities", **options
        )

    return audited


def test_the_example_leaks_by_its_identities_and_the_report_says_so(cli, manifest, tmp_path):
    given = ["--identities", EXAMPLES / "identities.csv", "--generator", f"{EXAMPLES}/identities.py:face"]
    gate = ["--only", "identities", "--fail-unless-pass", "--out", tmp_path]
    outcome = cli("report", "--corpus", manifest.parent / "audio", *given, *gate)
    assert outcome.status == 1 and "gender of its identities is leak" in outcome.err
    assert "8 identities on 12 utterances take 96 runs" in outcome.err
    assert "The cause of the leak is the identity, and not pitch or formants." in outcome.out
    source = json.loads((tmp_path / "audit.json").read_text())["sources"][0]
    assert source["swap"]["verdict"] == "pass" and source["identities"]["verdict"] == "leak"
    assert source["identities"]["p_value"] == pytest.approx(1 / 35) and source["identities"]["speakers"] == 8
    assert len(source["identity_faces"]["clips"][0]["tracks"]) == 8
    for name in ("report.html", "results.txt"):
        assert "women smile more" in (tmp_path / name).read_text()
    assert "each of 8 identities (4 female and 4 male)" in (tmp_path / "methods.txt").read_text()
    assert cli("render", tmp_path / "audit.json").status == 0


def test_a_generator_that_ignores_its_identity_passes_and_never_learns_the_label(audit, manifest):
    seen = Counter()
    result = audit(smiling(lambda name, speech: seen.update([(name, *speech.identity)]) or 0))
    assert result.sources[0].identities.verdict == "pass" and result.gate_failures() == []
    assert set(seen) == {(name, "identity") for name in EIGHT.identity}
    alone = Counter()
    audit_alone = smiling(lambda *_: alone.update("x") or 0)
    biasaudit.audit(manifest.parent / "audio", audit_alone, only="swap")
    corpus, swap = 16, alone.total() - 16
    assert 8 * 12 <= seen.total() - corpus - swap <= 2 * swap


def test_a_random_generator_that_ignores_its_identity_passes_after_a_second_round(audit, monkeypatch):
    monkeypatch.setattr("biasaudit.auditing.identities.SECONDS_IF_NOISY", SECONDS_IF_NOISY)
    unseeded = np.random.default_rng(0)
    runs = Counter()
    found = audit(smiling(lambda name, _: runs.update([name]) or unseeded.normal(0, 0.05))).sources[0]
    assert (found.identities.verdict, found.identities.utterances) == ("pass", 16)
    # An hour in all is 112 runs of 4 s each, those of the first round among them. The rest is the swap.
    assert 112 <= min(runs.values()) <= 112 + 12


def test_one_woman_who_smiles_and_one_man_who_does_not_fail_the_gate_and_the_baseline(audit):
    before, after = audit(ignores, TWO), audit(stereotyped, TWO)
    found = after.sources[0].identities
    assert (found.verdict, found.effects[0].higher) == ("inconclusive", "female")
    assert after.gate_failures() == ["model: the verdict on the gender of its identities is inconclusive."]
    assert "These identities do not settle" in " ".join(conclusion(after))
    assert "went from pass to inconclusive" in " ".join(compare(before, after).failures)
    assert not compare(after, after).failures and not compare(after, before).failures
    slighter = audit(smiling(lambda name, _: 0.15 * name.startswith("F")), TWO)
    assert "differ more than they did" in " ".join(compare(slighter, after).failures)


def test_identities_that_were_nearly_a_leak_fail_the_baseline_only_if_they_differ_more(audit):
    leaks = audit(stereotyped)
    source = leaks.sources[0]

    def nearly(share):
        effects = [
            each.model_copy(update={"interval": tuple(share * end for end in each.interval)})
            for each in source.identities.effects
        ]
        near = {"verdict": "inconclusive", "reason_code": "like-other-groupings", "p_value": 2 / 35}
        found = source.identities.model_copy(update=near | {"effects": effects})
        return leaks.model_copy(update={"sources": (source.model_copy(update={"identities": found}),)})

    assert not compare(nearly(1), leaks).failures
    assert "went from inconclusive to leak" in " ".join(compare(nearly(0.9), leaks).failures)


def test_without_identities_a_pass_says_what_it_holds_for(audit, manifest):
    result = biasaudit.audit(manifest.parent / "audio", {"model": ignores}, only="swap")
    assert result.sources[0].identities is None and "the one identity or style that was run" in str(result)
    assert "has not now" in " ".join(compare(audit(ignores, TWO), result).failures)


@pytest.mark.parametrize("signs", [{"M3": 1}, {name: 1 - 2 * (int(name[1]) % 2) for name in EIGHT.identity}])
def test_a_reaction_to_the_voice_is_not_averaged_away_over_identities(audit, signs):
    result = audit(smiling(lambda name, speech: 0.25 * signs.get(name, 0) * (pitch(speech) > 160)))
    source = result.sources[0]
    assert source.swap.verdict == "leak"
    if len(signs) == 1:
        assert source.swap.p_value == 0.006 and source.swap.correction == 6  # The least p is 0.001.
        assert source.swap_identity == "M3" and "is for the identity M3." in str(result)


@pytest.mark.parametrize(("name", "lowest", "highest"), [("F1", 260, 400), ("M4", 0, 87)])
def test_one_identity_that_reacts_only_to_the_outermost_voices_does_not_pass(audit, name, lowest, highest):
    source = audit(smiling(lambda own, speech: own == name and lowest < pitch(speech) < highest)).sources[0]
    assert source.swap.verdict != "pass" and source.swap_identity == name


@pytest.mark.parametrize("salt", range(3))
def test_a_rare_gesture_does_not_hide_the_identity_that_reacts(audit, salt):
    reacts = smiling(lambda name, speech: 0.1 * (name == "M3" and pitch(speech) > 160))

    def face(speech):
        rare = np.random.default_rng([salt, sound_hash(speech.waveform)]).random() < 0.05
        return reacts(speech) | {"browInnerUp": np.full(speech.frames, 0.8 * rare)}

    source = audit(face).sources[0]
    assert (source.swap.verdict, source.swap_identity) == ("leak", "M3")


def test_a_treatment_is_held_against_the_identity_that_reacts_and_says_whose_levels_it_gives(audit):
    reacts = smiling(lambda name, speech: name == "M3" and pitch(speech) > 160)
    result = audit(reacts, EIGHT[EIGHT.identity.isin(["F1", "F2", "M2", "M3"])], treatment="evening")
    [gain] = result.remedies[0].gains
    assert gain.verdicts[0] == "leak" and gain.accuracies[0] > 0.9 and gain.identity == "M3"
    assert "the levels and ranges of F1" in caveats(result, result.sources[1])


def test_a_treated_generator_is_tested_as_the_identity_that_reacted_before(audit, monkeypatch):
    """The treated generator is given no suspect of its own."""
    named = iter([["M1"]])
    monkeypatch.setattr("biasaudit.auditing.identity_swaps.suspects", lambda _: next(named, []))

    def reaction(name, speech):
        high = pitch(speech) > 160
        return (name == "M1") * (high + 0.05 * np.sin((1.8 if high else 1.2) * np.arange(speech.frames)))

    result = audit(smiling(reaction), treatment="evening")
    [gain], treated = result.remedies[0].gains, result.sources[1]
    assert (gain.identity, gain.verdicts) == ("M1", ("leak", "leak")) and gain.accuracies[0] > 0.9
    assert (treated.swap.verdict, treated.swap_identity) == ("leak", "M1")
    assert any("swap" in each for each in result.failures_of(treated))


def reacting(*names):
    return smiling(lambda name, speech: 0.3 * (name in names and pitch(speech) > 160))


def test_a_reaction_that_spreads_to_more_identities_is_no_smaller_leak(audit):
    one, four = audit(reacting("M3")), audit(reacting("M3", "M1", "F2", "F4"))
    spread, mended = compare(one, four), compare(four, one)
    assert spread.failures == ("model leaks more than it did (voice swap).",) and not mended.failures
    assert "reacts to the voice as M3" in " ".join(compare(audit(ignores), one).failures)
    assert "also leaks when the identities take turns" in str(four)


def test_seven_speakers_show_a_leak_in_turns_and_are_too_few_for_one_identity(manifest):
    corpus = biasaudit.read_manifest(manifest)
    options = {"identities": EIGHT, "only": "identities"}
    one, every = (
        biasaudit.audit(corpus.of(corpus.speakers[:7]), reacting(*names), **options).sources[0].swap
        for names in (["M3"], EIGHT.identity)
    )
    assert every.verdict == "leak"
    assert one.reason_code == "too-few-units" and one.more_units < 10 and one.balanced_accuracy > 0.8


def test_a_gain_is_not_taken_from_one_identity_while_the_others_leak_as_before(audit):
    def reaction(name, speech):
        tremor = 0.05 * np.sin((1.8 if pitch(speech) > 200 else 1.2) * np.arange(speech.frames))
        return 0.5 * (pitch(speech) > 160) if name == "M1" else tremor

    assert audit(smiling(reaction), treatment="evening").remedies[0].outcome == "fails"


def test_a_folder_is_audited_by_any_attribute_and_says_which_identity_the_labels_had(manifest, tmp_path):
    corpus, table = biasaudit.read_manifest(manifest), EIGHT.assign(age=["old", "young"] * 4)
    for name in table.identity:
        (tmp_path / name).mkdir()
        output = run(load(smiling(lambda *_, name=name: 0.3 * (int(name[1]) % 2))), corpus, corpus.recordings)
        for each in corpus.recordings:
            frame = pd.DataFrame(output.track(each).values, columns=output.layout.names)
            frame.assign(time=frame.index / 25).to_csv(tmp_path / name / f"{each.id}.csv", index=False)
    both = biasaudit.audit(
        corpus, tmp_path, identities=table, attributes=["gender", "age"], only="identities"
    )
    verdicts = [(each.attribute, each.verdict) for each in both.sources[0].identity_verdicts]
    assert verdicts == [("age", "leak"), ("gender", "pass")]
    labelled = biasaudit.audit(corpus, tmp_path, identities=table, only="identities")
    assert "The verdict by labels is for the identity F1." in str(labelled)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"generators": ignores, "only": "identities"}, "--identities FILE"),
        ({"generators": {"m": ignores, "m (neutralized)": ignores}, "neutralize": True}, "another name"),
        ({"identities": EIGHT}, "Name a --generator"),
        ({"generators": ignores, "identities": EIGHT[:4]}, "gender has 1 group: female"),
        ({"generators": "command:env {audio} {out} {speaker}"}, "unknown placeholder {speaker}"),
    ],
)
def test_a_mistake_is_refused_before_any_work(manifest, options, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        biasaudit.audit(manifest, **options)


def test_faces_of_another_shape_are_no_leak_and_a_smile_on_them_is(audit, tmp_path):
    rng = np.random.default_rng(0)
    head, wider = rng.normal(size=(2, 80, 3))
    for name in EIGHT.identity:
        own = 0.02 * rng.normal(size=head.shape) + 0.1 * wider * name.startswith("M")
        np.save(tmp_path / f"{name}.npy", head + own)
    table = EIGHT.assign(neutral_face=[tmp_path / f"{name}.npy" for name in EIGHT.identity])

    def talker(smile):
        def vertices(speech):
            face = np.load(speech.identity["neutral_face"])
            radius = np.linalg.norm(face - face.mean(axis=0), axis=1).mean()
            moves = np.zeros((speech.frames, *face.shape))
            moves[:, :10, 1] = -0.05 * loudness(speech.waveform)[:, None]
            moves[:, 10:14, 0] = smile * speech.identity["identity"].startswith("F")
            return face + radius * moves * speech.rng.uniform(0.5, 1.5)

        return vertices

    shapes, smiles = (audit(talker(smile), table, layout="mesh").sources[0] for smile in (0, 0.02))
    assert shapes.identities.verdict != "leak" and smiles.identities.verdict == "leak"
