"""The player draws a mesh's points, moves them, and marks where the groups differ."""

import numpy as np
import pytest

from biasaudit.auditing import faces
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.source import Recorded, RunOptions
from biasaudit.report.page import STATIC
from tests.motion.made_up_meshes import BROW, face, moving, nearest, patterns

BOX = """([values, part]) => {
    pose(values);
    const { x, y, width, height } = document.querySelector(`[data-part=${part}]`).getBBox();
    return [x + width / 2, -y - height / 2, -y - height];
}"""


def test_the_jaw_drops_and_the_brow_that_differs_is_marked(chromium):
    rest, few, jaw = face(2000), nearest(BROW, 20, among=2000), np.linspace(0, 8, 50)
    takes = [moving(rest, patterns(2000, 0), np.random.default_rng(0), 50, jaw=jaw) for _ in "ab"]
    takes[0][:, few, 1] += 2e-4
    corpus = Corpus.from_arrays(speakers="ab", labels={"gender": "fm"}, tracks=takes, layout="mesh")
    output = Recorded(name="mesh").output(corpus, corpus.recordings, RunOptions())
    shown = faces.scenes([output], {"a": "f", "b": "m"}, 0)
    player = faces.player(shown, Pseudonyms(corpus, enabled=False), telling={"mesh": ["pattern_2"]})
    cloud, series = player.drawing("mesh").cloud, player.clips[0].tracks["mesh"]
    assert len(cloud.marked) == 20

    page, script = chromium.new_page(), (STATIC / "points.js").read_text()
    page.set_content(
        f"<body><script>{script}; pose = createPoints(document.body, {cloud.model_dump_json()})</script>"
    )
    shut, wide = ({name: each[frame] for name, each in series.items()} for frame in (0, -1))
    radius = np.sqrt(rest.var(axis=0).sum())
    assert page.evaluate(BOX, [shut, "marked"])[:2] == pytest.approx(1000 * BROW[:2] / radius, abs=100)
    assert page.evaluate(BOX, [wide, "points"])[2] < page.evaluate(BOX, [shut, "points"])[2] - 100
