"""One switch in one framework: how to set it, read it back, and put it back."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, Mapping, NamedTuple

Undo = Callable[[], None]

NVIDIA_TF32 = "NVIDIA_TF32_OVERRIDE"  # for the adapters of frameworks that compute through cuBLAS and cuDNN


class Unreachable(Exception):
    """The switch cannot take effect here. The text is the reason."""


class Control(NamedTuple):
    """Each function takes the framework's top module. Without `save`, writing the old reading puts it back."""

    doc: str
    read: Callable[[Any], bool | None]  # None: it cannot be told
    write: Callable[[Any, bool], object]
    save: Callable[[Any], Undo] | None = None
    reversible: bool = True
    variable: str = ""  # NAME, or NAME=VALUE, from which the framework takes its starting state
    forced_by: str = ""  # a variable whose 0 or 1 decides the matter whatever is written, unseen by `read`

    def forced_state(self) -> bool | None:
        """The state that a variable forces now, if one does."""
        return {"0": False, "1": True}.get(os.environ.get(self.forced_by, ""))

    def saved(self, framework: Any) -> Undo:
        """A function that restores the present state."""
        if self.save:
            return self.save(framework)
        state = self.read(framework)

        def undo() -> None:
            if state is not None and self.reversible:
                self.write(framework, state)

        return undo


def adapter_of(framework: Any) -> Any:
    """An imported framework's adapter: the module with its CONTROLS, and the path of its OPTIMIZER base class.

    It may also define `scope_changed(framework, switches)`, called when an optimizer's step has changed switches,
    and `forget_variables(framework)`, called when a plan is taken back.
    """
    return hook_module(f"for_{framework.__name__}")


def hook_module(name: str) -> Any:
    """Imports a module of the hook. Not with `importlib`, which can end up broken if two threads first import it."""
    return __import__(f"{__package__}.{name}", fromlist=["__name__"])


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, such that torch.compile runs it each time and does not trace it once. Any caller may be traced."""
    if "torch._dynamo" not in sys.modules:
        return function
    disable = getattr(sys.modules.get("torch"), "_disable_dynamo", None)
    return disable(function) if disable else function


def attribute(framework: Any, dotted: str) -> Any:
    """An attribute that must exist. Frameworks accept, and read back, assignments to names that they do not know."""
    value = framework
    for name in dotted.split("."):
        try:
            value = getattr(value, name)
        except AttributeError:
            raise Unreachable(f"this {framework.__name__} has no {dotted}") from None
    return value


def write_environment(changes: Mapping[str, str | None]) -> None:
    """Changes this process's variables. None unsets."""
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def first_line(error: BaseException) -> str:
    """What a framework raised, short enough for a warning."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
