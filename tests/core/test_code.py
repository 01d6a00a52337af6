"""The cache's key follows the code, and the declared dependencies follow the imports."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import grimp
import pytest

import biasaudit
from biasaudit.core import code

PRINT = """
from biasaudit.core import cache

def build(folder): ...
build.__module__ = "biasaudit.measures.price"
print(cache.entry("kind", "key", build))
"""


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("biasaudit", include_external_packages=True, cache_dir=None)


def test_no_import_that_the_import_linter_finds_is_missed(graph):
    for module in graph.find_descendants("biasaudit"):
        found = code.imported_by(module)
        libraries = {name.partition(".")[0] for name in found}
        assert graph.find_upstream_modules(module) <= found | libraries, module


def test_every_library_that_is_imported_is_declared(graph):
    project = tomllib.loads((code.ROOT / "pyproject.toml").read_text())["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["videos"]]
    declared = {re.match(r"[\w-]+", each)[0] for each in requirements}
    imported = {name for name in graph.modules if "." not in name} - {"biasaudit", *sys.stdlib_module_names}
    assert {code.DISTRIBUTIONS.get(name, name).replace("_", "-") for name in imported} <= declared


def test_an_entry_is_new_after_a_change_to_what_its_builder_imports_and_to_nothing_else(tmp_path):
    def key():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PRINT], cwd=tmp_path, env=environment)

    package = shutil.copytree(code.ROOT / "biasaudit", tmp_path / "biasaudit")
    keys = [key()]
    for name in ("report/page.py", "motion/windows.py"):
        with (package / name).open("a") as file:
            file.write("CHANGED = True\n")
        keys.append(key())
    assert keys[0] == keys[1] != keys[2]


def test_a_measure_is_made_again_after_a_change_to_the_windows(tmp_path):
    package = shutil.copytree(Path(biasaudit.__file__).parent, tmp_path / "biasaudit")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "BIASAUDIT_CACHE": str(tmp_path / "cache")}
    script = (
        "import numpy as np; from biasaudit.auditing.memo import remember; "
        "from biasaudit.measures.swap.assessment import assess_pairs; "
        "remember(assess_pairs, np.zeros((2, 1, 6)), np.zeros(1))"
    )
    for _ in range(2):
        subprocess.check_call([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        with (package / "motion/windows.py").open("a") as file:
            file.write("CHANGED = True\n")
    assert len(list(tmp_path.glob("cache/**/result.json"))) == 2


def test_nothing_leads_to_torchscript_or_to_a_stranger_s_package():
    """TorchScript is gone from new releases of torch, and the name biasaudit on PyPI is not ours."""
    root = Path(biasaudit.__file__).parents[1]
    for path in (*root.glob("biasaudit/**/*.py"), *root.glob("docs/*.md"), root / "README.md"):
        assert not re.search(r"torch\.jit|concept_erasure|pip install .?biasaudit", path.read_text()), path
