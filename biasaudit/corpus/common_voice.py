"""Common Voice's tables, as they are shipped."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from biasaudit.core.groups import merge_spellings
from biasaudit.core.results import Note

MARKS = ("client_id", "path")
"""The columns by which such a table is known."""
CHANGED = "Speakers whose {} differs between their clips, and who are taken as unlabelled: {:,}."


def as_manifest(cells: pd.DataFrame, attributes: Sequence[str]) -> tuple[pd.DataFrame, list[Note]]:
    """Each clip is named by its file, which lies in clips/.

    A clip has the labels that its speaker's profile had at the time, so one person may have several.
    """
    clips, notes = cells["path"], []
    cells = cells.drop(columns="path").rename(columns={"client_id": "speaker", "sentence": "text"})
    for name in (name for name in attributes if name in cells):
        spelled, groups = merge_spellings(cells[name].unique(), name), defaultdict(set)
        for speaker, label in cells[["speaker", name]].drop_duplicates().to_numpy().tolist():
            groups[speaker].add(spelled[label])
        if changed := [speaker for speaker, found in groups.items() if len(found - {None}) > 1]:
            cells[name] = cells[name].mask(cells["speaker"].isin(changed), "")
            text = CHANGED.format(name, len(changed))
            notes.append(Note(code="labels-changed", text=text, count=len(changed)))
    return cells.assign(recording=clips.str.removesuffix(".mp3"), audio="clips/" + clips), notes
