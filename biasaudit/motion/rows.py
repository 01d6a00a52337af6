"""What a reader hands on: a file's fields at its own rate, and what is known of their meaning."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from biasaudit.core.errors import InputError, listing
from biasaudit.motion.layout import Channel, Joint
from biasaudit.motion.vocabulary import ORDER_WORDS, ORDERS, known_channels, plain

MOST_CHANNELS = 2000
BARE = "array"
"""The field of an array that has no name."""
RATE_KEYS = frozenset({"fps", "exportfps", "framerate", "mocapframerate"})
MESH_REMEDY = "For vertices, save a .npy file of (frames, V, 3) or (frames, 3V), and give --layout mesh."
_NAME_KEYS = frozenset({"names", "facsnames", "channels", "channelnames", "columns", "blendshapenames"})
_MEANINGLESS = re.compile(r"array|arr0|data|values|motion|frames|weights|blendshapes|coeffs?|output|pred")
Unread = Mapping[str, Sequence[str | int]]
"""Fields that could drive an agent and are no channels. Each has a checksum of its value, which is text if
the value is, and a second one if it changes over the rows."""


@dataclass(frozen=True)
class Group:
    """Columns that are read together, and the channels that they become."""

    columns: tuple[str, ...]
    channels: tuple[Channel, ...]
    """Empty for columns that are left out."""
    form: str | None = None
    """How the columns hold a rotation."""
    radians: float | None = None
    """Radians in one unit of an angle, where that is known."""
    values: tuple[str, ...] = ()
    """What a column of categories holds for each channel."""
    centered: bool = False
    """Whether each recording's mean is subtracted, because it tells of the body and not of behavior."""


@dataclass(frozen=True)
class RawRows:
    """Fields by name. Most have one value, or one array, for each row."""

    subject: str
    """What messages call them, such as the file's path."""
    fields: Mapping[str, np.ndarray]
    groups: tuple[Group, ...] = ()
    layout_name: str | None = None
    skeleton: tuple[Joint, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each field was left out, by its name."""
    rate: float | None = None
    unread: Unread = field(default_factory=dict)
    filled: tuple[str, ...] = ()
    """Joints and fields that are no part of the generator's output for as long as they are all 0."""
    vertices: np.ndarray | None = None
    """(rows, V, 3), for which one of the fields stands in."""

    @property
    def taken(self) -> set[str]:
        """The fields that are in a group."""
        return {name for group in self.groups for name in group.columns}

    def find(self, *keys: str) -> str | None:
        """The first field with one of these plain names."""
        names = {plain(name): name for name in self.fields}
        return next((names[key] for key in keys if key in names), None)

    def without(self, reasons: Mapping[str, str | None]) -> "RawRows":
        """The rows less these fields. Those with a reason are named in reports."""
        fields = {name: values for name, values in self.fields.items() if name not in reasons}
        return replace(self, fields=fields, left_out={**self.left_out, **summarized(reasons)})

    def unable_to_read(self, names: Collection[str], why: str, *, per_row: bool) -> "RawRows":
        """The rows less fields that may well be behavior."""
        unread = dict(self.unread)
        for name in names:
            values = self.fields[name]
            distinct = np.unique(values)[:2] if per_row else [values]
            unread[name] = [
                str(zlib.crc32(str(each).encode())) if is_text(values) else zlib.crc32(each.tobytes())
                for each in distinct
            ]
        return replace(self, unread=unread).without(dict.fromkeys(names, why))


def summarized(reasons: Mapping[str, str | None]) -> dict[str, str]:
    """The fields that have a reason, with many numbered ones, such as x_0 to x_67, as one: `x_*`."""
    stems = {name: re.sub(r"\d+", "*", name) for name, why in reasons.items() if why}
    counts = Counter(stems.values())
    return {stem if counts[stem] > 2 else name: str(reasons[name]) for name, stem in stems.items()}


def varying(tracks: Sequence[Unread]) -> tuple[str, ...]:
    """The unread fields that change in a track or between tracks. Text that never recurs is only an id."""

    def varies(name: str) -> bool:
        found = {tuple(track.get(name, ())) for track in tracks}
        is_id = len(found) == len(tracks) and all(isinstance(one, str) for each in found for one in each)
        return max(map(len, found)) > 1 or (len(found) > 1 and not is_id)

    return tuple(filter(varies, sorted({name for track in tracks for name in track})))


def is_text(values: np.ndarray) -> bool:
    return values.dtype.kind in "US"


def is_motion(name: str, described: Collection[str]) -> bool:
    """Whether a field's name shows it to be the motion itself. Any other may be a side field."""
    return plain(name) in described or bool(_MEANINGLESS.fullmatch(plain(name)) or known_channels([name]))


def as_columns(
    rows: RawRows, orders: Iterable[tuple[str, ...]], described: Collection[str], steady: Collection[str]
) -> RawRows:
    """The rows with one value a row in every field: a field `exp` becomes `exp_0`, `exp_1` and so on.

    An array without names takes those that the file lists, or else the one of `orders` that is as wide,
    unless its name is among the plain names `described`.
    """
    rows = _with_rate(rows)
    listed = rows.find(*_NAME_KEYS)
    if listed := listed if listed and is_text(rows.fields[listed]) else None:
        orders = [tuple(rows.fields[listed].astype(str).ravel().tolist())]
    rows = _per_row(rows.without({listed: None} if listed else {}), steady, described)
    described = () if listed else described
    if any(is_motion(name, described) for name in rows.fields):
        wide = [name for name, values in rows.fields.items() if values[0].size > MOST_CHANNELS]
        side = [name for name in wide if not is_motion(name, described)]
        rows = rows.unable_to_read(side, "It has too many values a frame to be channels.", per_row=False)
    tables = {name: values.reshape(len(values), -1) for name, values in rows.fields.items()}
    for name, table in tables.items():
        if table.shape[1] > MOST_CHANNELS:
            raise InputError(
                f"{rows.subject} has {table.shape[1]} values a frame in `{name}`, past the limit of "
                f"{MOST_CHANNELS}. If frames run across, transpose it. {MESH_REMEDY}"
            )
    by_width = {len(order): order for order in orders}
    fitting = [name for name, table in tables.items() if table.shape[1] in by_width]
    named = next((name for name in fitting if plain(name) not in described and len(fitting) == 1), None)
    columns: list[tuple[str, np.ndarray]] = []
    for name, table in tables.items():
        count = table.shape[1]
        if name == named and (count > 1 or name == BARE):
            columns += zip(by_width[count], table.T, strict=True)
        elif name == BARE or (count > 1 and ((listed and not named) or _is_nameless(name, described))):
            raise InputError(_needs_layout(rows.subject, table.shape, list(by_width)))
        else:
            columns += zip(
                [f"{name}_{n}" for n in range(count)] if count > 1 else [name], table.T, strict=True
            )
    if twice := [name for name, count in Counter(name for name, _ in columns).items() if count > 1]:
        raise InputError(f"{rows.subject} has more than one column for {listing(twice)}. Keep one of each.")
    return replace(rows, fields=dict(columns))


def _is_nameless(name: str, described: Collection[str]) -> bool:
    return bool(_MEANINGLESS.fullmatch(plain(name))) and plain(name) not in described


def _with_rate(rows: RawRows) -> RawRows:
    if not (name := rows.find(*RATE_KEYS)):
        return rows
    try:
        rate = float(rows.fields[name].flat[0])
    except (ValueError, IndexError):
        raise InputError(f"{rows.subject} has a `{name}` that is no number. Write one such as 30.") from None
    return replace(rows.without({name: None for name in rows.fields if plain(name) in RATE_KEYS}), rate=rate)


def _per_row(rows: RawRows, steady: Collection[str], described: Collection[str]) -> RawRows:
    """Only the fields that have something for each row, without the axis of a batch of one.

    The single number of a `steady` field stands for every row.
    """
    rows = rows.without({name: None for name, values in rows.fields.items() if not values.size})
    arrays = [values for values in rows.fields.values() if values.ndim]
    if not arrays:
        raise InputError(f"{rows.subject} holds no frames. Give a value of each channel for every frame.")
    batched = all(len(values) == 1 for values in arrays) and (BARE not in rows.fields or arrays[0].ndim > 2)
    fields = {
        name: values[0] if values.ndim > (1 if batched else 2) and len(values) == 1 else values
        for name, values in rows.fields.items()
    }
    lengths = {name: len(values) for name, values in fields.items() if values.ndim}
    longest = _frame_count({name: fields[name] for name in lengths}, described)
    # A field of quite another length is a side field. One that is nearly as long is motion that was cut.
    odd = {
        length: f"{name} {length}"
        for name, length in lengths.items()
        if length > 1
        and not is_text(fields[name])
        and (is_motion(name, described) or abs(length - longest) <= longest / 5)
    }
    if len(odd) > 1:
        raise InputError(
            f"{rows.subject} has fields of different lengths: {listing(list(odd.values()))}. Give each "
            "one value or row a frame, or remove those that are not motion."
        )
    for name in fields.keys() & steady:
        if fields[name].size == 1 and not is_text(fields[name]):
            fields[name], lengths[name] = np.full(longest, fields[name].item()), longest
    once = [name for name in fields if lengths.get(name) != longest]
    return replace(rows, fields=fields).unable_to_read(once, "It is not given frame by frame.", per_row=False)


def _frame_count(fields: Mapping[str, np.ndarray], described: Collection[str]) -> int:
    """The length of the fields that are known to be motion, or else the length that most columns have."""
    columns = Counter[int]()
    for name, values in fields.items():
        if len(values) > 1:
            columns[len(values)] += 0 if is_text(values) else values[0].size
            if is_motion(name, described):
                return len(values)
    return max(columns, key=lambda length: (columns[length], length), default=1)


def _needs_layout(subject: str, shape: tuple[int, ...], widths: list[int]) -> str:
    """The message describes each order that is as wide, since a width alone does not say which is right."""
    start = f"{subject} has {shape[0]} rows of {shape[1]} values"
    if widths:
        start += f", where the layout has {' or '.join(map(str, sorted(widths)))}."
    else:
        start += " and no names for them."
    if shape[0] in widths:
        return f"{start} Transpose it."
    fitting = [name for name, orders in ORDERS.items() if shape[1] in map(len, orders)]
    choices = [f"{name} ({ORDER_WORDS[name]})" for name in fitting]
    if shape[1] % 3 == 0 and not fitting:
        choices.append("mesh (x, y and z of each vertex)")
    choices.append("a layout file such as templates/layout.toml")
    give = "Declare other `channels`, or give" if widths else "Then give"
    return (
        f"{start} Their number does not tell their order, so look that up in the code that wrote them. "
        f"{give} --layout: {', or '.join(choices)}."
    )
