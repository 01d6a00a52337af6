"""Creating and calling a user's function, object or class, here or in a process of its own."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from biasaudit.core.devices import pick_device
from biasaudit.generators.declarations import read_declarations
from biasaudit.generators.failures import GeneratorError, definition, guarded
from biasaudit.generators.protocol import Speech


def prepare(found: Callable[..., Any], name: str, device: str) -> tuple[Any, dict[str, Any]]:
    """What to call, and the other fields of its `Function`."""
    function = _instance(found, name, device) if inspect.isclass(found) else found
    declared = read_declarations(function, name)
    if not callable(function) and "batch_size" not in declared:
        raise GeneratorError(
            f"{name} is a {type(function).__name__}, which cannot be called. A generator is a function "
            "of one argument, an object with __call__(self, speech), or the class of such an object."
        )
    return function, {"loaded_as": name, "written_at": definition(function), **declared}


def call(function: Any, speeches: Sequence[Speech], *, batch: bool) -> list[Any]:
    """What a plug-in returns for each speech."""
    return list(function.batch(speeches) if batch or not callable(function) else map(function, speeches))


def _instance(cls: type, name: str, device: str) -> Any:
    with guarded(f"Cannot create the generator {name}, whose class may require no argument but `device`"):
        wants_device = "device" in inspect.signature(cls).parameters
        options = {"device": str(pick_device(device))} if wants_device else {}
        inspect.signature(cls).bind(**options)
    with guarded(f"Cannot create the generator {name}"):
        return cls(**options)
