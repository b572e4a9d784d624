"""Makes a Python function a real builtin, to stand in for one of torch's.

torch tells builtins from other functions when it traces, scripts, caches or pickles a model. And Python would bind
another function as a method, where a class has it as an attribute.
"""

from __future__ import annotations

import ctypes
import types
from typing import Any, Callable

_TAKES_ARGUMENTS_AND_KEYWORDS = 0x1 | 0x2  # METH_VARARGS | METH_KEYWORDS


class _Definition(ctypes.Structure):
    """Python's PyMethodDef, which is part of its stable ABI."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("c_function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def builtin_like(original: Any, function: Callable[..., Any]) -> Any:
    """A builtin with the original's name, module and help, which calls the function."""
    # A builtin hands its `__self__` and the call's arguments to a C function. With PyObject_Call as that function, it
    # calls `__self__`. That has to be a module, or the builtin would pass for a method.
    callable_module = type("CallableModule", (types.ModuleType,), {"__call__": staticmethod(function)})
    python = ctypes.pythonapi
    call = ctypes.cast(python.PyObject_Call, ctypes.c_void_p)
    doc = (original.__doc__ or "").encode()
    definition = _Definition(original.__name__.encode(), call, _TAKES_ARGUMENTS_AND_KEYWORDS, doc)
    # The builtin reads its definition until its own end, which may come late in Python's shutdown.
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", python))(definition)

    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_Definition), ctypes.py_object, ctypes.py_object)
    new_builtin = prototype(("PyCFunction_NewEx", python))
    return new_builtin(definition, callable_module(original.__module__), original.__module__)


def redirect(builtin: Any, function: Callable[..., Any]) -> None:
    """From now on, a builtin from `builtin_like` calls this function."""
    type(builtin.__self__).__call__ = staticmethod(function)
