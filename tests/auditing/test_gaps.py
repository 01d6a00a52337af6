"""What an audit could not test must show, and must not get through the gate."""

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.core.results import NotApplicable
from biasaudit.measures.results import Projection

pytestmark = pytest.mark.short_training

GROUPS = ("female", "male", "non-binary")
PEOPLE = {f"p{number:02d}": GROUPS[number % 3] for number in range(18)}


def noise(folder, groups):
    folder.mkdir()
    for number, (name, group) in enumerate(PEOPLE.items()):
        if group in groups:
            values = np.random.default_rng(number).uniform(0, 3, (280, 2))
            pd.DataFrame(values, columns=["AU12_r", "AU25_r"]).to_csv(folder / f"{name}.csv", index=False)
    return folder


def manifest(folder, **columns):
    table = pd.DataFrame({"recording": list(PEOPLE), "speaker": list(PEOPLE), "gender": PEOPLE.values()})
    table.assign(**columns).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def codes(result, source):
    return {each.code: each.severity for each in result.findings if each.source == source}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaps")
    sources = [noise(folder / name, GROUPS[:count]) for name, count in (("all", 3), ("two", 2), ("one", 1))]
    columns = {
        "split": ["generator"] * 6 + ["test"] * 12,
        "video": [f"pair-p{number // 2 * 2:02d}.mp4" for number in range(18)],
        "place": ["/home/someone/lab", "studio"] * 9,
    }
    return biasaudit.audit(manifest(folder, **columns), sources, only="leakage", margin=0.45)


def test_a_group_without_output_is_named_and_blocks(result):
    assert "group-not-tested" not in codes(result, "all")
    assert codes(result, "two")["group-not-tested"] == "blocking"
    assert "non-binary" in result.source("two").sentence
    lone = result.source("one")
    assert "men and group non-binary" in lone.sentence and lone.leakage.more_speakers is None


def test_generators_tested_on_other_groups_are_not_compared(result):
    assert [type(each.difference) for each in result.comparisons] == [NotApplicable] * 3


def test_noise_cannot_pass_the_gate_by_lacking_audio(result):
    assert [line for line in result.gate_failures() if line.startswith("all: speech-fit-unchecked")]


def test_judging_the_generator_split_is_pointed_out(result):
    assert codes(result, "all")["training-speakers-undeclared"] == "warning"


def test_other_columns_show_no_value(result):
    text = result.model_dump_json()
    assert "studio" not in text and "someone" not in text and "pair-p" not in text


def test_speaking_intervals_alone_serve_the_speaking_mask(tmp_path):
    (tmp_path / "speech.csv").write_text("start,end\n1,4\n6,9\n")
    corpus = manifest(tmp_path, speaking="speech.csv")
    found = biasaudit.audit(corpus, noise(tmp_path / "all", GROUPS), only="origins")
    assert found.origins[1].leakage.speakers == 18


@pytest.fixture(scope="module")
def tracked():
    rng = np.random.default_rng(0)
    smiles = [rng.normal(1 + (group == "male"), 0.1, (280, 2)) for group in PEOPLE.values()]
    tracks = [pd.DataFrame(values, columns=["AU12_r", "AU25_r"]) for values in smiles]
    tracks[0] = tracks[0][["AU25_r"]]
    labels = {"gender": PEOPLE, "site": {name: f"site {GROUPS.index(its)}" for name, its in PEOPLE.items()}}
    return biasaudit.Corpus.from_arrays(speakers=list(PEOPLE), labels=labels, tracks=tracks, simulated=True)


def test_a_channel_that_one_track_lacks_is_named(tracked):
    found = biasaudit.audit(tracked, only="leakage")
    assert "AU12_r" in found.sources[0].sentence and "channels-left-out" in codes(found, "ground_truth")


def test_a_control_that_is_the_attribute_asks_for_mixed_strata(tracked):
    (source,) = biasaudit.audit(tracked, only="leakage", control="site").sources
    assert (source.verdict, source.leakage.more_speakers) == ("inconclusive", None)
    assert "beyond what site explains" in source.sentence and "same strata" in source.sentence


def test_the_order_of_projected_points_does_not_undo_the_pseudonyms(tracked):
    points = [(number, 0, 0) for number in range(18)]
    plain = Projection(points=points, groups=list(PEOPLE.values()), speakers=list(PEOPLE), windows=18)
    names = Pseudonyms(tracked, enabled=True)
    hidden = names.projection(plain)
    assert list(hidden.speakers) == sorted(hidden.speakers) != list(names.speakers(PEOPLE))
    assert dict(zip(hidden.speakers, hidden.points, strict=True)) == dict(
        zip(names.speakers(PEOPLE), plain.points, strict=True)
    )
