"""Finds the quickest way to tell that a call without a mask repeats one that no rule can name."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple, Tuple

from .attention_call import ALIGNMENT, FIELDS_OF_STATE, AttentionCall, signature
from .attention_guard import AllLike, Guard
from .dispatcher import Function, torch
from .fused_attention import MOST_SIGNATURES
from .routine_decoding import FIELDS_NOT_COMPARED, ROUTINE_AFTER, Routine, routine_of

# A call's other arguments, and a test that its tensors pass. No call has the arguments of `NO_PATTERN`.
Pattern = Tuple[Any, Any, Function]
NO_PATTERN: Pattern = (None, None, bool)

# Calls are compared before autocast, which may change their type and copy their tensors.
_OPEN_FIELDS = {*FIELDS_OF_STATE, "dtype"}
_CLEARED_BY_A_COPY = {"shared_keys", "misaligned", "seen_misaligned"}


class _Shortcuts(NamedTuple):
    """How repeats of a call can be told. Each is None if a rule may name a call that it would let through."""

    pattern: Pattern | None
    routine: Routine | None = None


class Patterns:
    """The patterns of a job's calls under one guard."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._shortcuts: dict[tuple[Any, ...], _Shortcuts] = {}  # By signature and number of rules.
        self._calls_of: collections.Counter[Routine] = collections.Counter()

    def find(self, tensors: Any, rest: tuple[Any, ...], options: dict[str, Any]) -> Pattern | Routine | None:
        """What the next call is to be compared with, or None if a rule may name this one."""
        query, key, value = tensors
        case = signature(query, key, value, rest, (*options.items(),)), self.guard.rule_count
        shortcuts = self._shortcuts.get(case)
        if shortcuts is None:
            if len(self._shortcuts) > MOST_SIGNATURES:
                self._shortcuts.clear()
                self._calls_of.clear()
            shortcuts = self._shortcuts[case] = self._new_shortcuts(tensors, rest, options)
        pattern, routine = shortcuts
        if routine is None or self.guard.has_seen_misaligned:
            return pattern
        self._calls_of[routine] += 1
        # Until the routine starts, each call must come here to be counted.
        return routine if self._calls_of[routine] >= ROUTINE_AFTER else NO_PATTERN

    def _new_shortcuts(self, tensors: Any, rest: tuple[Any, ...], options: dict[str, Any]) -> _Shortcuts:
        call = AttentionCall(*tensors, *rest, **options)
        if self.guard.may_name(AllLike(call, _OPEN_FIELDS, _CLEARED_BY_A_COPY)):
            return _Shortcuts(pattern=None)
        routine = routine_of(call)
        if routine and self.guard.may_name(AllLike(call, _OPEN_FIELDS | FIELDS_NOT_COMPARED, _CLEARED_BY_A_COPY)):
            routine = None
        return _Shortcuts(_pattern_of(tensors, rest, options), routine)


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
