"""The placeholders of a command line, such as {audio}, {out:npy} or a column of the identities."""

import re
from collections.abc import Mapping, Sequence

from biasaudit.core.errors import InputError, listing
from biasaudit.core.tables import key
from biasaudit.corpus.identities import Identity

PLACEHOLDER = re.compile(
    r"\{(?P<escaped>\{[^\W\d][\w:.-]*\})\}"
    r"|(?P<dollar>\$?)\{(?P<name>[^\W\d][\w-]*)(?::\.?(?P<suffix>\w+))?\}"
)
"""Either {{name}}, which stands for the text {name}, or {name} with an optional suffix."""
FOR_EACH = ("audio", "text", "out", "out_dir")
FOR_ALL = ("audio_dir", "text_dir", "out_dir")
"""What a program can be given that runs once for each recording, and one that runs once for all."""
OWN = frozenset({*FOR_EACH, *FOR_ALL})


def placeholders(arguments: Sequence[str]) -> dict[str, str]:
    """Those that the arguments hold, each with the suffix that it asks for, or with ""."""
    found: dict[str, str] = {}
    for match in (match for word in arguments for match in PLACEHOLDER.finditer(word)):
        if name := _name(match):
            found[name] = match["suffix"] or found.get(name, "")
    return found


def fill(arguments: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """The arguments with their values. A value stays within its argument, whatever it holds."""

    def value(match: re.Match[str]) -> str:
        if name := _name(match):
            return match["dollar"] + values[name]
        return match["escaped"] or match[0]

    return [PLACEHOLDER.sub(value, word) for word in arguments]


def check_form(spec: str, used: Mapping[str, str]) -> None:
    """Refuse a command line that does not say where the audio is and where the motion goes."""
    form = FOR_ALL if "audio_dir" in used else FOR_EACH
    if form[0] not in used or not used.keys() & {"out", "out_dir"} or used.keys() & OWN.difference(form):
        raise InputError(
            f"{spec!r} must hold {{audio}} and either {{out}} or {{out_dir}}, for one run a recording, or "
            "{audio_dir} and {out_dir}, for one run for all. The transcripts are {text} in the first form "
            'and {text_dir} in the second. Put it in quotes: "command:python model.py {audio} {out}".'
        )
    if odd := [name for name, suffix in used.items() if suffix and name not in ("out", "out_dir")]:
        raise InputError(
            f"{spec!r} holds {{{odd[0]}:{used[odd[0]]}}}, but only {{out}} and {{out_dir}} take a suffix. "
            "To pass braces as they are, double them."
        )


def check_known(generator: str, used: Mapping[str, str], identity: Identity | None) -> None:
    """Refuse placeholders that have no value, and identities that would never reach the program."""
    given, labels = (identity.given, identity.labels) if identity else ({}, {})
    subject = f"The command of the generator {generator}"
    if told := [name for name in used if name in labels and name not in given]:
        raise InputError(
            f"{subject} holds {{{told[0]}}}, which is the label under test. A generator is never given "
            "that. Use {identity} or another column of the identities."
        )
    if unknown := [name for name in used if name not in OWN and name not in given]:
        columns = "" if identity else " Any column of a table can be one too, with --identities FILE."
        raise InputError(
            f"{subject} holds the unknown placeholder {_braced(unknown)}. The known ones are "
            f"{_braced([*sorted(OWN), *given])}.{columns} To pass braces as they are, double them."
        )
    if both := [name for name in used if name in OWN and name in given]:
        raise InputError(
            f"{subject} holds {_braced(both)}, which is also a column of the identities. Rename that column."
        )
    if identity and not used.keys() & given.keys():
        raise InputError(f"{subject} is never told the identity. Add one of {_braced(list(given))} to it.")


def _name(match: re.Match[str]) -> str | None:
    """None for doubled braces, and for a shell's ${VARIABLE} within the argument of `sh -c`."""
    name = key(match["name"] or "")
    return None if not name or (match["dollar"] and name not in OWN) else name


def _braced(names: Sequence[str]) -> str:
    return listing([f"{{{name}}}" for name in names], 20)
