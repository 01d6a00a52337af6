"""The notes on a corpus: what was dropped, filled in or assumed while reading it."""

from collections.abc import Sequence

from biasaudit.core.clock import FPS
from biasaudit.core.errors import counted, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.results import Note
from biasaudit.corpus.checks import copies
from biasaudit.corpus.labels import read_labels
from biasaudit.corpus.recording import Recording
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.left_out import left_out_text
from biasaudit.motion.resample import LONGEST_GAP

UNITS = ("frame", "window", "track", "recording")
TEXTS = {
    "failed-frames": "Dropped {frames} of {rows:,}: tracking failed, its confidence was under 0.6, or a "
    "value was missing.",
    "interpolated-frames": "Interpolated {frames} at {fps} fps, in gaps of up to {gap} s.",
    "frames-without-data": "No data for {frames} at {fps} fps, in gaps over {gap} s or at the ends of a "
    "track. No measure uses them.",
    "windows-left-out": "Left out {windows} of recorded behavior with less than 1 s of data, at a "
    "recording's end or in a gap.",
    "empty-tracks": "Left out {tracks} without any usable frame.",
    "motionless-tracks": "No channel ever changes in {tracks}. Check that tracking worked.",
    "missing-channels": "Channels missing from {tracks}: {lacking}.",
    "fields-left-out": "Not all fields of {tracks} are behavior. {left_out}",
    "odd-units": "Values in {tracks} are far outside their units (radians, AUs from 0 to 5, blendshapes from "
    "0 to 1). They are used as they are.",
    "given-frame-rate": "The given frame rate served {tracks} with no clock, or replaced their timestamps.",
    "own-frame-rate": "The given frame rate was not applied to {tracks} with sound timestamps at another "
    "rate. The manifest's `fps` column overrides those.",
    "mixed-frame-rates": "The frame rates of the {tracks} differ: about {rates} fps. Resampling smooths each "
    "rate differently, so a probe can read a group that was filmed at a rate of its own.",
    "no-files": "Neither audio nor a track comes with {recordings}. Only a folder of generated tracks can be "
    "audited there.",
    "speech-unknown": "Neither audio nor speaking intervals come with {recordings}. The speaker is assumed "
    "to talk throughout, so no frame is set to zero.",
    "no-speech": "No speech was found in {recordings}. All windows there count as silent.",
    "repeated-recordings": "Kept {recordings} with the same audio or track as another of the same speaker.",
    "completed-labels": "Gave {recordings} with a blank label the one that its speaker has.",
}
"""By the note's code. The plural of a unit stands for the note's count, such as "3 frames"."""


def describe(recordings: Sequence[Recording], attributes: Sequence[str]) -> tuple[Note, ...]:
    """A note on everything that applies to at least one of the recordings."""
    facts = [one.facts for one in recordings if one.facts]
    layouts = dict.fromkeys(found.layout for found in facts)
    usual = CHANNELS if any(layout.name == OPENFACE.name for layout in layouts) else ()
    due = dict.fromkeys([*usual, *(name for layout in layouts for name in layout.names)])
    rates = sorted({round(found.reading.rate) for found in facts})
    repeated = {one.id for _, same in copies(recordings) for one in same[1:]}
    known = {name: read_labels(recordings, name)[0].group for name in attributes}
    counts = {
        one.id: {
            **(one.facts.counts if one.facts else {}),
            "missing-channels": one.facts is not None and len(one.facts.layout) < len(due),
            "mixed-frame-rates": one.has_behavior and len(rates) > 1,
            "no-files": not one.frames,
            "speech-unknown": not one.knows_speech,
            "no-speech": one.knows_speech and not one.speaking().any(),
            "repeated-recordings": one.id in repeated,
            "completed-labels": any(
                one.speaker in group and one.columns.get(name, "").casefold() in MISSING
                for name, group in known.items()
            ),
        }
        for one in recordings
    }
    details = {
        "rows": sum(found.reading.rows for found in facts),
        "lacking": listing([name for name in due if any(name not in its for its in layouts)], len(CHANNELS)),
        "left_out": left_out_text({name: why for its in facts for name, why in its.reading.left_out.items()}),
        "rates": listing(rates),
    }
    notes = []
    for code, template in TEXTS.items():
        if concerned := {name: own[code] for name, own in counts.items() if own.get(code)}:
            total = sum(concerned.values())
            amounts = {f"{unit}s": counted(total, unit) for unit in UNITS}
            text = template.format(fps=FPS, gap=LONGEST_GAP, **amounts, **details)
            notes.append(Note(code=code, text=text, count=total, recordings=tuple(concerned)))
    return tuple(notes)
