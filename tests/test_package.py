"""What importing the package and asking for help cost, and what stays public."""

import subprocess
import sys
from pkgutil import resolve_name


def imported_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}; {code}"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_help_imports_nothing_heavy():
    modules = imported_by("from biasaudit.cli import main; main(['--help'])")
    assert "typer" in modules
    assert not modules & {"torch", "pandas", "numba", "numpy", "pydantic"}


def test_reading_a_result_imports_no_model_or_gpl_library():
    modules = imported_by("import biasaudit; biasaudit.load_result")
    assert "biasaudit.auditing.results" in modules
    assert not modules & {"torch", "numba", "pingouin", "sklearn"}


def test_a_plugins_process_starts_without_the_libraries_of_an_audit():
    modules = imported_by("import biasaudit.generators.worker; from biasaudit import CHANNELS")
    assert "numpy" in modules
    assert not modules & {"torch", "pandas", "scipy"}


def test_every_public_name_resolves_and_audit_stays_a_function():
    import biasaudit.auditing.api

    assert callable(biasaudit.audit)
    assert all(getattr(biasaudit, name) is not None for name in biasaudit.__all__)


def test_every_name_that_the_first_release_showed_still_works():
    shown = {
        "biasaudit": "audit check analyze_study load_result read_manifest "
        "InputError CHANNELS Corpus.from_arrays",
        "biasaudit.generators.training": "train",
        "biasaudit.studies": "analyze_study",
        "biasaudit.embeddings": "audit_embeddings debias_embeddings read_descriptors save_transform "
        "load_transform AGD CorrPCA LEACE TPE Transport",
    }
    assert all(resolve_name(f"{module}:{name}") for module in shown for name in shown[module].split())
