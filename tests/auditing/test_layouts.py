"""One audit of sources in several layouts, from the generators to the page."""

import numpy as np
import pytest

import biasaudit
from biasaudit.auditing.measurements import Measurements
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.results import NotApplicable
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.loader import load
from biasaudit.generators.source import Recorded, RunOptions
from biasaudit.measures import paired
from biasaudit.motion.vocabulary import ARKIT
from biasaudit.report.audit_page import render_audit

pytestmark = pytest.mark.short_training


def loudness(speech):
    rms = np.array([part.std() for part in np.array_split(speech.waveform, speech.frames)])
    return rms / max(rms.max(), 1e-4)


def is_high(speech):
    power, hertz = (
        np.abs(np.fft.rfft(speech.waveform)) ** 2,
        np.fft.rfftfreq(len(speech.waveform), 1 / 16_000),
    )
    return power[(hertz > 70) & (hertz < 150)].sum() < 0.1 * power[(hertz > 150) & (hertz < 300)].sum()


def blendshapes(speech):
    """Only the pout and the head's tilt depend on the voice."""
    shapes = dict(zip(ARKIT.names, speech.rng.uniform(0, 0.1, (52, speech.frames)), strict=True))
    tilt = np.radians(8 * is_high(speech) + speech.rng.normal(0, 0.1, speech.frames))
    pout = shapes["mouthPucker"] + 0.5 * is_high(speech)
    return shapes | {"jawOpen": 0.6 * loudness(speech), "mouthPucker": pout, "headRoll": tilt}


def body(speech):
    """The left forearm rises with the loudness."""
    poses = np.zeros((speech.frames, 22, 3))
    poses[:, 18, 2] = loudness(speech)
    return {"poses": poses.reshape(speech.frames, -1)}


def unnamed(speech):
    return {"<b>c1": loudness(speech), "c2": np.zeros(speech.frames)}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    corpus = biasaudit.simulate(tmp_path_factory.mktemp("corpus"), speakers=20, clips=1, seconds=4)
    return biasaudit.audit(corpus, [blendshapes, body, unnamed], only="classifier,distance,quality,faces")


def test_head_tilt_and_pout_alone_are_a_leak_that_is_put_in_words(result):
    source = result.source("blendshapes")
    assert (source.verdict, source.layout) == ("leak", "arkit")
    assert {each.words for each in source.effects[:2]} == {
        "women pout more (mouthPucker)",
        "head tilt is 8.0° for women and 0.0° for men (headRoll)",
    }
    assert "blendshapes: the verdict on gender is leak." in result.gate_failures()
    assert not [each for each in result.findings if each.severity == "blocking"]


def test_another_layout_costs_the_recordings_nothing_and_says_what_it_lacks(result):
    recorded, *generated = result.sources
    assert len(recorded.group_distance.channels) == 28
    assert not isinstance(recorded.classifier, NotApplicable)
    assert [len(each.group_distance.channels) for each in generated] == [53, 66, 2]
    for source in generated:
        assert f"layout {source.layout}" in source.classifier.not_applicable
        assert source.recording_distance == source.classifier
    assert generated[0].quality.measure("lip_sync").overall.value > 0.3


def test_the_player_shows_a_face_a_figure_and_traces(result, open_report):
    report = open_report(render_audit(result), reduced_motion="reduce")
    text = report.text()
    assert "cannot be compared between these sets" in text and "in the head: head tilt is 8.0°" in text
    panes = report.page.locator("#faces .player .face")
    assert panes.nth(3).locator(".trace span").all_text_contents() == ["<b>c1"]
    marks = [(1, "g [data-part=mouth]", "d"), (2, "[data-part=bones]", "d"), (3, "line", "transform")]

    def poses(frame):
        report.page.locator("#faces .player input").fill(str(frame))
        return [panes.nth(pane).locator(mark).first.get_attribute(name) for pane, mark, name in marks]

    loudest = np.argmax(result.faces.clips[0].tracks["unnamed"]["trace0"])
    assert all(
        quiet != loud and "NaN" not in loud for quiet, loud in zip(poses(0), poses(loudest), strict=True)
    )


def test_a_source_is_warped_against_the_recordings_once(tmp_path, monkeypatch, own_cache):
    calls, measure = [], paired._measure
    monkeypatch.setattr(paired, "_measure", lambda *given: calls.append(1) or measure(*given))
    corpus = read_manifest(
        biasaudit.simulate(tmp_path / "corpus", speakers=4, clips=1, seconds=2, audio=False)
    )
    recorded = Recorded(name="recorded").output(corpus, corpus.recordings, RunOptions())
    still = load("static").output(corpus, corpus.recordings, RunOptions())
    choices = {"control": None, "margin": 0.1, "size": "small", "epochs": None}
    settings = AuditSettings(attributes=("gender",), sections=("distance", "quality"), **choices)
    measurements = Measurements([recorded, still], corpus.labels().group, None, settings, simulated=True)
    measurements.prepared(recorded)
    distance = measurements.tables(still)["recording_distance"].generated
    assert measurements.quality(still, still.windows()).measure("dtw").overall == distance
    assert len(calls) == 1
