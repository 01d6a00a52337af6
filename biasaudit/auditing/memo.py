"""Measures remembered by the content of their input, and by the code that computes them."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter

from biasaudit.core import cache
from biasaudit.core.code import code_behind
from biasaudit.motion.windows import Windows

T = TypeVar("T")
_digests: "WeakKeyDictionary[Windows, str]" = WeakKeyDictionary()


def remember(measure: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """`measure(*arguments, **options)`, stored as the type that `measure` is annotated to return."""
    key = [measure.__name__, [*map(plain, arguments)], {name: plain(each) for name, each in options.items()}]
    return remember_by(key, measure.__annotations__["return"], partial(measure, *arguments, **options))


def remember_by(key: object, shape: Any, compute: Callable[[], T]) -> T:
    """The result of `compute`, which `key` determines."""
    adapter: TypeAdapter[T] = TypeAdapter(shape)
    folder = cache.entry(
        "measures",
        [code_behind(compute), key],
        lambda folder: (folder / "result.json").write_bytes(adapter.dump_json(compute())),
    )
    return adapter.validate_json((folder / "result.json").read_bytes())


def plain(value: object) -> object:
    """A value as a cache key takes it: windows become the hash of their content."""
    if not isinstance(value, Windows):
        return value
    if value not in _digests:
        frames = [cache.digest(block) for block, _ in value.blocks()]
        about = (value.valid, value.speaking, value.loudness, value.speaker, value.recording, value.start)
        _digests[value] = cache.digest(
            frames, value.layout.model_dump(), value.conditions, value.spectrum, value.faces, *about
        )
    return _digests[value]
