"""The shortest look at an attention call, for a job that decodes token after token.

In eager decoding the GPU waits for the CPU, and reading the layout of three tensors slows each step by over 2%. So once
a call has been repeated often, and no call was ever misaligned, only its options and its query's shape are compared.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .attention_call import AttentionCall
from .dispatcher import Function, hidden_from_dynamo, torch

ROUTINE_AFTER = 512  # Calls. That is two steps of a very deep model.

# The fields that may differ between the calls of one routine. `seen_misaligned` counts as false.
FIELDS_NOT_COMPARED = {"device", "dtype", "key_heads", "key_length", "shared_keys", "misaligned"}


class Routine(NamedTuple):
    """Calls with one query, and without a mask or dropout."""

    query_shape: Any
    scale: float | None


def routine_of(call: AttentionCall) -> Routine | None:
    is_decoding = call.query.dim() > 1 and call.query_length == 1
    if not is_decoding or call.rest:
        return None
    return Routine(call.query.shape, call.options.get("scale"))


def routine_attention(routine: Routine, original: Function, otherwise: Function) -> Function:
    """A function that hands the routine's calls to `original`, and any other call to `otherwise`."""
    query_shape, routine_scale = routine
    tensor, has_torch_function = torch.Tensor, torch._C._has_torch_function_unary

    # Named parameters take a microsecond less than `*rest` and `**options` would.
    def attend(
        query: Any,
        key: Any,
        value: Any,
        attn_mask: Any = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        *,
        scale: float | None = None,
        enable_gqa: bool = False,
        **others: Any,
    ) -> Any:
        is_plain = type(query) is tensor and not has_torch_function(query) and not others
        if is_plain and attn_mask is None and dropout_p == 0.0 and is_causal is False and scale == routine_scale:
            try:
                shape = query.shape
                is_routine = type(shape[0]) is int and shape == query_shape  # Under torch.jit.trace, sizes are tensors.
            except (RuntimeError, IndexError):  # A nested tensor has no shape, and a scalar no first size.
                is_routine = False
            if is_routine:
                return original(query, key, value, scale=scale, enable_gqa=enable_gqa)
        options = {"scale": scale, "enable_gqa": enable_gqa, **others}
        return otherwise(query, key, value, attn_mask, dropout_p, is_causal, **options)

    return hidden_from_dynamo(attend)
