"""Which channels a table's columns become: by what was declared, by its format, and by their names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from biasaudit.core.errors import InputError, listing
from biasaudit.motion import cues
from biasaudit.motion.body_models import PLACE, is_body_model, is_root_position, with_body_model
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import BODY, is_tracked
from biasaudit.motion.rows import MESH_REMEDY, MOST_CHANNELS, Group, RawRows, is_text
from biasaudit.motion.timing import CLOCK_KEYS
from biasaudit.motion.vocabulary import FAMILIES, HEAD_PLACE, KNOWN, known_channels, part_named, plain

_TEXT = 'It is text. A layout file with kind = "category" has it audited.'
_HEAD_PLACE = {channel.name for channel in HEAD_PLACE}


def with_formats(rows: RawRows, declared: Declared) -> RawRows:
    """The rows, with groups for the columns that the user or a format describes."""
    if found := _declared_columns(rows, declared):
        groups = [
            replace(group, columns=tuple(map(found.__getitem__, group.columns))) for group in declared.groups
        ]
        reasons = {
            name: "The layout leaves it out." for each in groups if not each.channels for name in each.columns
        }
        if groups:
            skeleton = declared.layout.skeleton if declared.layout else ()
            kept = tuple(group for group in groups if group.channels)
            rows = replace(rows, groups=kept, layout_name=declared.name, skeleton=skeleton)
        rows = rows.without(reasons)
    rows = _with_head_place(cues.with_visemes(with_body_model(rows)))
    # A layout file lists the columns of the clock too, as it must for an array without names.
    motion = (group for group in rows.groups if len(group.columns) > 1 or not _is_clock(group.columns[0]))
    rows = replace(rows, groups=tuple(motion))
    taken = rows.taken
    text = [name for name, values in rows.fields.items() if is_text(values) and name not in taken]
    return rows.unable_to_read([name for name in text if not _is_clock(name)], _TEXT, per_row=True)


def with_names(rows: RawRows) -> RawRows:
    """The rows, with a group for every column that has none and is not part of the clock."""
    taken = rows.taken
    names = [name for name in rows.fields if name not in taken and not _is_clock(name)]
    means = {f"the mean of {name}": PLACE for name in names if is_root_position(name)}
    return replace(rows, groups=(*rows.groups, *_by_name(names)), left_out={**rows.left_out, **means})


def layout_of(rows: RawRows, declared: Declared) -> Layout:
    """The layout of the groups' channels. It does not depend on the order of named columns."""
    channels = [channel for group in rows.groups for channel in group.channels]
    if twice := [name for name, count in Counter(each.name for each in channels).items() if count > 1]:
        raise InputError(f"{rows.subject} has more than one column for {listing(twice)}. Keep one of each.")
    if len(channels) > MOST_CHANNELS:
        raise InputError(
            f"{rows.subject} has {len(channels)} channels, past the limit of {MOST_CHANNELS}. "
            f"Keep the parameters that drive the animation. {MESH_REMEDY}"
        )
    if declared.layout and set(channels) == set(declared.layout.channels):
        return declared.layout
    channels.sort(key=lambda channel: KNOWN.index(channel.name) if channel.name in KNOWN else len(KNOWN))
    family = next((one.name for one in FAMILIES if any(each.name in one for each in channels)), "custom")
    return Layout(name=rows.layout_name or family, channels=tuple(channels), skeleton=rows.skeleton)


def layout_named(names: Collection[str]) -> Layout:
    """The layout of a table with these columns, about which nothing else is known."""
    return layout_of(RawRows("The list of channels", {}, tuple(_by_name(list(names)))), Declared())


def _with_head_place(rows: RawRows) -> RawRows:
    """Where a tracker saw the head, only its motion counts: its mean follows from the size of the face."""
    place = {name: each for name, each in known_channels(rows.fields).items() if each.name in _HEAD_PLACE}
    if not (place and is_tracked(rows.fields)) or place.keys() & rows.taken:
        return rows
    groups = (Group((name,), (each,), centered=True) for name, each in place.items())
    left_out = {**rows.left_out, "the mean of pose_T*": BODY}
    return replace(rows, groups=(*rows.groups, *groups), left_out=left_out)


def _by_name(names: Sequence[str]) -> list[Group]:
    known = known_channels(names)
    ordered = sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
    channels = {name: known.get(name) or Channel(name=name, part=part_named(name)) for name in ordered}
    return [Group((name,), (each,), centered=is_root_position(name)) for name, each in channels.items()]


def _declared_columns(rows: RawRows, declared: Declared) -> dict[str, str]:
    """The column for each one declared, or none if the rows are of a known format that was not meant."""
    if not declared.columns:
        return {}
    known, meant = known_channels(rows.fields), known_channels(declared.columns)
    spelled = {plain(name): name for name in rows.fields} | {each.name: name for name, each in known.items()}
    found = {}
    for name in declared.columns:
        column = spelled.get(meant[name].name if name in meant else "") or spelled.get(plain(name))
        if name in rows.fields or column:
            found[name] = name if name in rows.fields else str(column)
    if missing := [name for name in declared.columns if name not in found]:
        recognized = known or rows.groups or is_body_model(rows.fields)
        own = [name for name in found if name not in meant and not _is_clock(name)]
        if own or not recognized or not declared.groups:
            raise InputError(
                f"{rows.subject} has no column for {listing(missing)}, which the layout or `channels` "
                f"declares. It has {listing(list(rows.fields))}. Make the names agree."
            )
        return {}
    return found


def _is_clock(name: str) -> bool:
    return plain(name) in CLOCK_KEYS
