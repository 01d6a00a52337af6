import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from biasaudit.core.errors import InputError
from biasaudit.measures import projection, umap_layout
from biasaudit.measures.projection import project
from biasaudit.measures.umap_layout import embed
from biasaudit.motion.layout import CHANNELS
from tests.measures.motion import cut_to, labels_of, repadded, styled


def test_umap_shows_groups_whatever_the_order_duplicates_or_padding(monkeypatch):
    monkeypatch.setattr(projection, "MOST_POINTS", 100)
    windows = cut_to(styled(0, each=20, channels=CHANNELS[-2:], effect=20), np.tile([70, 100], 80))
    found = project(windows, labels_of(windows), seed=0)
    assert np.shape(found.points) == (100, 3) and found.windows == 160 and found.remarks[0].count == 100
    assert silhouette_score(found.points, found.groups) > 0.3 and len(set(found.speakers)) == 8
    assert found == project(repadded(windows), labels_of(windows), seed=0)

    rows = np.random.default_rng(0).normal(size=(30, 5))
    points = embed(rows, 2, 0)
    order = np.random.default_rng(1).permutation(90) % 30
    np.testing.assert_array_equal(embed(rows[order], 2, 0), points[order])
    assert np.isfinite(points).all() and not np.array_equal(embed(rows, 2, 1), points)

    assert any(umap_layout.compiled_folder().rglob("*.nbi"))
    assert not umap_layout.compiled_folder().is_relative_to(os.environ["BIASAUDIT_CACHE"])


def test_a_few_rows_keep_their_distances():
    points = embed(np.array([[0.0, 0], [3, 4], [0, 0]]), 3, 0)
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx([0, 5, 0])
    assert embed(np.zeros((0, 4)), 2, 0).shape == (0, 2)
    assert embed(np.ones((50, 1)), 3, 0).tolist() == [[0, 0, 0]] * 50


def test_rows_that_cannot_be_projected_are_refused():
    with pytest.raises(InputError, match="NaN"):
        embed(np.full((20, 2), np.nan), 2, 0)
    with pytest.raises(InputError, match="at most 10,000"):
        embed(np.zeros((10_001, 2)), 2, 0)


def test_a_still_face_and_a_tiny_corpus_say_why():
    windows = styled(0)
    still = cut_to(replace(windows, store=np.full_like(windows.store, 0.3)), np.tile([70, 100], 40))
    assert project(still, labels_of(still), seed=0).code == "windows-alike"
    assert project(windows.select(np.arange(2)), labels_of(windows), seed=0).code == "few-windows"


def test_an_unguarded_script_runs_once_and_leaves_no_process(tmp_path):
    """The worker holds this test's pipes, so `run` returns only when the worker has ended too."""
    script = tmp_path / "script.py"
    script.write_text(
        "from biasaudit.measures.umap_layout import umap_ready\n"
        "import time\n"
        "with umap_ready():\n    time.sleep(0.05)\n"
        "    with umap_ready():\n        print('ran')\n        raise SystemExit(0)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100, check=True)
    assert (done.stdout, done.stderr) == ("ran\n", "")


def test_a_worker_that_fails_is_reported_with_its_cause_and_replaced(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(umap_layout.umap_worker, "lay_out", lambda *_: int("broken"))
        with pytest.raises(ValueError, match="broken"):
            embed(np.eye(20), 2, 0)
    assert not umap_layout._worker.cache_info().currsize


@pytest.mark.parametrize("work", [lambda *_: time.sleep(600), lambda *_: os._exit(0)])
def test_a_worker_that_hangs_or_dies_gives_an_error_with_a_way_out(work, monkeypatch):
    monkeypatch.setattr(umap_layout.umap_worker, "lay_out", work)
    monkeypatch.setattr(umap_layout, "LONGEST_SECONDS", 1)
    with pytest.raises(InputError, match="--no-view"):
        embed(np.eye(20), 2, 0)
    assert not umap_layout._worker.cache_info().currsize
