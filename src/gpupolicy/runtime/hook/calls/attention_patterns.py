"""Finds the quickest way to tell that a call without a mask repeats one that no rule can name."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple, Tuple

from .attention_call import ALIGNMENT, FIELDS_OF_STATE, AttentionCall, signature
from .attention_guard import Guard
from .dispatcher import Function, torch
from .fused_attention import MOST_SIGNATURES
from .routine_decoding import FIELDS_NOT_COMPARED, ROUTINE_AFTER, Routine, routine_of
from .where import ANY

# A call's other arguments, and a test that its tensors pass. No call has the arguments of `NO_PATTERN`.
Pattern = Tuple[Any, Any, Function]
NO_PATTERN: Pattern = (None, None, bool)

# Calls are compared before autocast, which may change their type and copy their tensors.
_OPEN_FIELDS = {*FIELDS_OF_STATE, "dtype"}
_CLEARED_BY_A_COPY = {"shared_keys", "misaligned", "seen_misaligned"}


class _Unnamed(NamedTuple):
    pattern: Pattern
    routine: Routine | None  # Only if no rule can name any call of it.


class Patterns:
    """The patterns of a job's calls under one guard."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._unnamed: dict[tuple[Any, ...], _Unnamed] = {}  # By signature.
        self._calls_of: collections.Counter[Routine] = collections.Counter()

    def find(self, tensors: Any, rest: tuple[Any, ...], options: dict[str, Any]) -> Pattern | Routine | None:
        """What the next call is to be compared with, or None if a rule may name this one."""
        query, key, value = tensors
        call_signature = signature(query, key, value, rest, (*options.items(),))
        unnamed = self._unnamed.get(call_signature)
        if unnamed is None:
            call = AttentionCall(*tensors, *rest, **options)
            if self.guard.may_name(call) or self.guard.names(_AllLike(call, _OPEN_FIELDS)):
                return None
            if len(self._unnamed) > MOST_SIGNATURES:
                self._unnamed.clear()
                self._calls_of.clear()
            pattern = _pattern_of(tensors, rest, options)
            unnamed = self._unnamed[call_signature] = _Unnamed(pattern, self._unnamed_routine(call))
        pattern, routine = unnamed
        if routine is None or self.guard.has_seen_misaligned:
            return pattern
        self._calls_of[routine] += 1
        # Until the routine starts, each call must come here to be counted.
        return routine if self._calls_of[routine] >= ROUTINE_AFTER else NO_PATTERN

    def _unnamed_routine(self, call: AttentionCall) -> Routine | None:
        routine = routine_of(call)
        if routine is None or self.guard.names(_AllLike(call, _OPEN_FIELDS | FIELDS_NOT_COMPARED)):
            return None
        return routine


class _AllLike:
    """Stands for all calls that would be taken for repeats of this one."""

    def __init__(self, call: AttentionCall, open_fields: set[str]) -> None:
        self._call, self._open_fields = call, open_fields

    def __getattr__(self, name: str) -> Any:
        if name in self._open_fields:
            return ANY
        value = getattr(self._call, name)
        return ANY if name in _CLEARED_BY_A_COPY and value else value


def _pattern_of(tensors: Any, rest: tuple[Any, ...], options: dict[str, Any]) -> Pattern:
    """The layers of a model repeat one call. torch.compile's test tells that in half the time of a signature.

    It compares types, devices, sizes and strides, but not where a tensor starts.
    """
    sizes, strides = [list(tensor.shape) for tensor in tensors], [list(tensor.stride()) for tensor in tensors]
    try:
        if any(tensor.data_ptr() % ALIGNMENT for tensor in tensors):
            return NO_PATTERN
        test = torch._C._dynamo.guards.TensorGuards(*tensors, dynamic_dims_sizes=sizes, dynamic_dims_strides=strides)
    except (AttributeError, TypeError, RuntimeError):  # This torch has no such test, or the tensors have no memory.
        return NO_PATTERN
    return rest, options, test.check
