import ast
import threading
import time

import joblib
import numpy as np

from biasaudit.corpus.manifest import read_manifest


def test_no_two_threads_parse_a_header_at_once(tmp_path, monkeypatch, own_cache):
    """Python 3.11.7 raises a SystemError if they do, but too rarely for a test to wait for it."""
    rng, rows = np.random.default_rng(0), ["recording,speaker,gender,behavior"]
    for number in range(8):
        np.savez(tmp_path / f"{number}.npz", expression=rng.normal(size=(50, 10)), fps=25)
        rows.append(f"r{number},s{number},female,{number}.npz")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    parse, inside, seen = ast.literal_eval, set(), []

    def watched(text):
        inside.add(threading.get_ident())
        time.sleep(0.001)
        seen.append((threading.get_ident(), len(inside)))
        inside.remove(threading.get_ident())
        return parse(text)

    monkeypatch.setattr(ast, "literal_eval", watched)
    with joblib.parallel_config("threading", n_jobs=4):
        read_manifest(tmp_path)
    threads, at_once = map(set, zip(*seen, strict=True))
    assert len(threads) > 1 and at_once == {1}
