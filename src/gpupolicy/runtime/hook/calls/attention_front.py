"""A stand-in for `torch.nn.functional.scaled_dot_product_attention`, which keeps plain eager calls fast.

A Python function in torch's dispatcher sees every route to attention, but in a real model the trip there and back takes
tens of microseconds. So it is put there only once the job takes another route than a plain call of this function.
"""

from __future__ import annotations

import threading
from typing import Any, Callable

from .attention_call import ALIGNMENT, AttentionCall
from .attention_guard import Guard
from .attention_patterns import NO_PATTERN, Pattern, Patterns
from .builtin import builtin_like, redirect
from .dispatcher import Function, hidden_from_dynamo, torch
from .routine_decoding import Routine, routine_attention
from .tripwires import Tripwires

_NAME = "scaled_dot_product_attention"
_OPERATOR = f"aten::{_NAME}"


def attention_front(torch_is_new: bool) -> Front | None:
    """The front of this process, if it can have one. Once the job may hold the original function, it cannot."""
    front: Front | None = getattr(torch, "_gpupolicy_attention_front", None)
    if front is None and torch_is_new and _is_as_expected():
        front = torch._gpupolicy_attention_front = Front()
    return front


def _is_as_expected() -> bool:
    original = getattr(torch._C._nn, _NAME)
    is_builtin = original is getattr(torch.nn.functional, _NAME) and type(original) is type(len)
    means = ("_are_functorch_transforms_active", "_is_tracing", "_is_any_autocast_enabled", "_DisableAutocast")
    can_hide = hasattr(torch._C._dynamo.eval_frame, "set_code_exec_strategy")  # From torch 2.7.
    return is_builtin and can_hide and all(hasattr(torch._C, name) for name in means)


class Front:
    """It stays for the life of the process, since the job may keep the function. Plans come and go behind it."""

    def __init__(self) -> None:
        self.original: Function = getattr(torch._C._nn, _NAME)
        self._patterns: Patterns | None = None
        self._last_unnamed = NO_PATTERN
        self._guard_all_routes: Callable[[], None] | None = None
        self._has_other_routes = False
        self._lock = threading.RLock()
        self._function = self._look_at_calls()
        self._stand_in = builtin_like(self.original, self._function)
        self._replace_the_function()
        self._tripwires = Tripwires(self._meet_other_route)

    def serve(self, guard: Guard, guard_all_routes: Callable[[], None]) -> None:
        """Hands plain calls to the guard, until the job takes another route. Then `guard_all_routes` takes over."""
        with self._lock:
            if self._has_other_routes:
                guard_all_routes()
            else:
                self._patterns, self._guard_all_routes = Patterns(guard), guard_all_routes

    def stop_serving(self) -> None:
        self._patterns = self._guard_all_routes = None
        self._last_unnamed = NO_PATTERN
        redirect(self._stand_in, self._function)

    def _expect(self, found: Pattern | Routine) -> None:
        if isinstance(found, Routine):
            redirect(self._stand_in, routine_attention(found, self.original, self._leave_routine))
        else:
            self._last_unnamed = found

    def _leave_routine(self, *arguments: Any, **options: Any) -> Any:
        # A mode, such as that of a default device, makes the call once more. That second call decides.
        if not torch._C._is_torch_function_mode_enabled():
            redirect(self._stand_in, self._function)
        return self._function(*arguments, **options)

    def _meet_other_route(self) -> None:
        with self._lock:
            if self._has_other_routes:
                return
            self._has_other_routes = True
            if self._guard_all_routes:
                self._guard_all_routes()
            self.stop_serving()
            self._tripwires.remove()

    def _replace_the_function(self) -> None:
        torch.jit._builtins._register_builtin(self._stand_in, _OPERATOR)
        # torch and libraries know the function by its identity with either name.
        setattr(torch._C._nn, _NAME, self._stand_in)
        setattr(torch.nn.functional, _NAME, self._stand_in)

    def _look_at_calls(self) -> Function:
        # Each look-up and each call in this function slows every attention call of the job.
        original, tensor = self.original, torch.Tensor
        has_torch_function, is_autocast = torch._C._has_torch_function_variadic, torch._C._is_any_autocast_enabled
        is_transformed, is_traced = torch._C._are_functorch_transforms_active, torch._C._is_tracing

        def function(query: Any, key: Any, value: Any, *rest: Any, **options: Any) -> Any:
            mask = rest[0] if rest else options.get("attn_mask")
            if has_torch_function(query, key, value, mask):
                stand_in, tensors = self._stand_in, (query, key, value, mask)
                return torch.overrides.handle_torch_function(stand_in, tensors, query, key, value, *rest, **options)
            # The comparison with the last call would abort the process on a nested tensor.
            is_plain = type(query) is type(key) is type(value) is tensor and not (
                query.is_nested or key.is_nested or value.is_nested
            )
            last_rest, last_options, are_like_the_last = self._last_unnamed
            if (
                is_plain
                and mask is None
                and rest == last_rest
                and options == last_options
                and are_like_the_last(query, key, value)
                and not (query.data_ptr() | key.data_ptr() | value.data_ptr()) % ALIGNMENT
            ):
                return original(query, key, value, *rest, **options)

            patterns = self._patterns
            is_plain = is_plain and (mask is None or type(mask) is tensor)
            if patterns is None or not is_plain or is_transformed() or is_traced():
                if patterns is not None:
                    self._meet_other_route()
                # torch.jit.trace runs a model twice, and fails unless both calls come from one line.
                return original(query, key, value, *rest, **options)
            if mask is None and (found := patterns.find((query, key, value), rest, options)):
                self._expect(found)
                return original(query, key, value, *rest, **options)
            call = AttentionCall(query, key, value, *rest, **options)
            return _attend_after_autocast(patterns.guard, call) if is_autocast() else _attend(patterns.guard, call)

        return hidden_from_dynamo(function)


def _attend(guard: Guard, call: AttentionCall) -> Any:
    return guard.attend(call.query, call.key, call.value, *call.rest, **call.options)


def _attend_after_autocast(guard: Guard, call: AttentionCall) -> Any:
    """Rules judge a call by the types that it is computed in, so this does autocast's part first."""
    device = call.device
    if device not in ("cuda", "cpu") or not torch.is_autocast_enabled(device):
        return _attend(guard, call)
    dtype = torch.get_autocast_dtype(device)
    tensors = call.query, call.key, call.value, call.attn_mask
    call.query, call.key, call.value, call.attn_mask = (t.to(dtype) if _needs_cast(t, dtype) else t for t in tensors)
    with torch._C._DisableAutocast():
        return _attend(guard, call)


def _needs_cast(tensor: Any, dtype: Any) -> bool:
    return tensor is not None and tensor.dtype not in (dtype, torch.float64) and bool(tensor.is_floating_point())
