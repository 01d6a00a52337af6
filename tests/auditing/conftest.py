import pandas as pd
import pytest


@pytest.fixture(scope="session")
def real_voices(real_data, tmp_path_factory):
    """A manifest with every real speaker, and two recordings of each."""
    rows = pd.read_csv(real_data / "voices/manifest.csv", dtype=str).groupby("speaker").head(2)
    path = tmp_path_factory.mktemp("real") / "manifest.csv"
    rows.assign(audio=[real_data / "voices" / name for name in rows.audio]).to_csv(path, index=False)
    return path
