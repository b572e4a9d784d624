"""One call of torch's attention. Its attributes are the fields that `policy.calls` declares."""

from __future__ import annotations

import functools
import math
from typing import Any, Mapping

from .dispatcher import dtype_name, takes_gradient, torch
from .where import is_true

ALIGNMENT = 16  # The fused kernels read this many bytes at a time.
_KERNELS = {0: "math", 1: "flash", 2: "efficient", 3: "cudnn"}  # By the numbers of torch's SDPBackend.


class AttentionCall:
    """It takes the arguments of `scaled_dot_product_attention`. A field is worked out only if a rule reads it."""

    framework = "torch"

    def __init__(
        self,
        query: Any,
        key: Any,
        value: Any,
        attn_mask: Any = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        **options: Any,
    ) -> None:
        self.query, self.key, self.value, self.attn_mask = query, key, value, attn_mask
        self.dropout_p, self.causal = dropout_p, is_causal
        self.options: Mapping[str, Any] = options  # `scale` and `enable_gqa`, which older releases lack.
        self.known_kernel: str | None = None

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.query, self.key, self.value, self.attn_mask, self.dropout_p, self.causal

    @property
    def rest(self) -> tuple[Any, ...]:
        """The arguments from the mask on, as the dispatcher gives them: without the defaults at the end."""
        if self.causal:
            return self.attn_mask, self.dropout_p, True
        if self.dropout_p:
            return self.attn_mask, self.dropout_p
        return () if self.attn_mask is None else (self.attn_mask,)

    def replace(self, **changes: Any) -> AttentionCall:
        """The call with other arguments, for which torch may choose another kernel."""
        query, key = changes.pop("query", self.query), changes.pop("key", self.key)
        value, mask = changes.pop("value", self.value), changes.pop("attn_mask", self.attn_mask)
        return AttentionCall(query, key, value, mask, self.dropout_p, self.causal, **{**self.options, **changes})

    @property
    def device(self) -> str:
        return "cuda" if self.query.is_cuda else str(self.query.device.type)

    @property
    def dtype(self) -> str:
        return dtype_name(self.query)

    @property
    def backward(self) -> bool:
        return takes_gradient(self.query, self.key, self.value, self.attn_mask)

    @property
    def only_mask_gradient(self) -> bool:
        mask = self.attn_mask
        return mask is not None and mask.requires_grad and not _any_gradient(self.query, self.key, self.value)

    @property
    def kernel(self) -> str | None:
        if self.known_kernel is None:
            # Attention itself asks the device's own code. The dispatcher could not answer for fake tensors.
            device_key = getattr(torch._C.DispatchKey, self.device.upper())
            choice = torch.ops.aten._fused_sdp_choice.default._op_dk(device_key, *self.arguments, **self.options)
            self.known_kernel = _KERNELS.get(choice)
        return self.known_kernel

    @property
    def mask(self) -> str | None:
        return None if self.attn_mask is None else dtype_name(self.attn_mask)

    @property
    def dropout(self) -> bool:
        return self.dropout_p > 0

    @property
    def positive_scale(self) -> bool:
        scale = self.options.get("scale")
        return scale is None or scale > 0

    @property
    def batch(self) -> Any:
        return math.prod(self.query.shape[:-3])

    @property
    def heads(self) -> Any:
        return self.query.shape[-3] if self.query.dim() > 2 else 1

    @property
    def key_heads(self) -> Any:
        return self.key.shape[-3] if self.key.dim() > 2 else 1

    @property
    def query_length(self) -> Any:
        return self.query.shape[-2]

    @property
    def key_length(self) -> Any:
        return self.key.shape[-2]

    @property
    def head_size(self) -> Any:
        return self.query.shape[-1]

    @property
    def padded_elements(self) -> Any:
        return self.batch * self.heads * round_up(self.query_length, 128) * round_up(self.head_size, 32)

    @property
    def shared_keys(self) -> bool:
        return all(tensor.dim() > 2 and is_true(tensor.stride(-3) == 0) for tensor in (self.key, self.value))

    @property
    def misaligned(self) -> bool:
        return any(is_misaligned(tensor) for tensor in (self.query, self.key, self.value))

    # They differ only in routine decoding, whose calls do not come this far. See `routine_decoding`.
    seen_misaligned = misaligned

    @property
    def mask_misaligned(self) -> bool:
        mask = self.attn_mask
        # A boolean mask is converted before a kernel reads it.
        return mask is not None and mask.dtype != torch.bool and is_off_grid(mask, mask.storage_offset())

    @property
    def mask_one_column(self) -> bool:
        mask = self.attn_mask
        return mask is not None and is_true(mask.shape[-1] == 1) and is_true(self.key_length > 1)

    @property
    def mask_span(self) -> Any:
        mask = self.attn_mask
        if mask is None or mask.dim() < 2:
            return 0
        row_length = mask.shape[-1] if mask.dtype == torch.bool else mask.stride(-2)
        return mask.shape[-2] * row_length


# A signature leaves these out, since they also depend on the job's state. See `signature`.
FIELDS_OF_STATE = {"kernel", "backward"}


def signature(query: Any, key: Any, value: Any, rest: tuple[Any, ...], options: Any) -> tuple[Any, ...]:
    """Calls with equal signatures have equal fields. `rest` is the arguments from the mask on, and `options` holds
    the scale.

    It runs for every call, so it reads no more than it must.
    """
    offsets = (query.storage_offset() | key.storage_offset() | value.storage_offset()) % ALIGNMENT
    if rest and rest[0] is not None:
        mask = rest[0]
        only_mask_gradient = mask.requires_grad and not _any_gradient(query, key, value)
        rest = (mask.dtype, mask.shape, mask.stride(), mask.storage_offset() % ALIGNMENT, only_mask_gradient, rest[1:])
    return (
        query.is_cuda,
        query.dtype,
        query.shape,
        key.shape,
        query.stride(),
        key.stride(),
        value.stride(),
        offsets,
        rest,
        options,
    )


def _any_gradient(*tensors: Any) -> bool:
    return any(tensor.requires_grad for tensor in tensors)


def is_off_grid(tensor: Any, elements: Any) -> bool:
    """Whether a step of so many of the tensor's elements leaves the alignment."""
    return is_true(elements * tensor.element_size() % ALIGNMENT != 0)


def is_misaligned(tensor: Any) -> bool:
    """Whether some row starts off the alignment, though in a copy none would."""
    if type(tensor) is torch.Tensor:  # Its sizes are no symbols, so the usual answer can be had in one step.
        common_step = math.gcd(tensor.storage_offset(), functools.reduce(math.gcd, tensor.stride()[:-1], 0))
        if not is_off_grid(tensor, common_step):
            return False
    if is_off_grid(tensor, tensor.shape[-1]):
        return False
    steps = [stride for size, stride in zip(tensor.shape[:-1], tensor.stride()) if is_true(size > 1)]
    return any(is_off_grid(tensor, step) for step in (tensor.storage_offset(), *steps))


def round_up(number: Any, multiple: int) -> Any:
    return (number + multiple - 1) // multiple * multiple
