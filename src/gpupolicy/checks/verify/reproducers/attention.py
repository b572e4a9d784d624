"""Bugs of torch's fused attention kernels. Outputs and gradients are judged against float64."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from . import Seen, reproducer
from .precision import wrong

_TOLERANCE = 0.1  # bfloat16 is off by up to 0.03 here, and each bug by 0.2 or more.


def random(*shape: int, device: str, dtype: Any = torch.bfloat16) -> Any:
    return torch.randn(*shape, device=device).to(dtype)


def inputs(device: str, queries: int = 128, keys: int = 128, batch: int = 2, dtype: Any = torch.bfloat16) -> list[Any]:
    """A query, a key and a value, with four heads of 64."""
    torch.manual_seed(0)
    return [random(batch, 4, length, 64, device=device, dtype=dtype) for length in (queries, keys, keys)]


def low_scores(device: str, queries: int, keys: int, batch: int = 2) -> list[Any]:
    """Inputs whose scores are all near -128, as those of a confident head can be."""
    query, key, value = inputs(device, queries, keys, batch)
    # A small offset in the keys keeps the gradients well conditioned.
    query[..., :16], key[..., :16] = 64, -1
    return [query, key, value]


def attend(query: Any, key: Any, value: Any, mask: Any = None, **options: Any) -> Any:
    return functional.scaled_dot_product_attention(query, key, value, mask, **options)


def exact_attention(query: Any, key: Any, value: Any, mask: Any = None, **options: Any) -> Any:
    with sdpa_kernel(SDPBackend.MATH):
        return attend(query, key, value, mask, **options)


def judge(
    tensors: list[Any],
    compiled: bool = False,
    differentiate: tuple[int, ...] = (0, 1, 2),
    gradient: Any = None,
    function: Callable[..., Any] = attend,
    **options: Any,
) -> Seen:
    """Whether attention on these tensors, or its gradient by those numbered in `differentiate`, is wrong."""
    if compiled:
        function = torch.compile(function, fullgraph=True)
    doubles = [tensor.double() if tensor.is_floating_point() else tensor for tensor in tensors]
    results = []
    for compute, given in ((function, tensors), (exact_attention, doubles)):
        leaves = [tensor.detach().requires_grad_(index in differentiate) for index, tensor in enumerate(given)]
        output = compute(*leaves, **options)
        if gradient is None:
            gradient = torch.randn_like(output)
        wanted = [leaves[index] for index in differentiate]
        gradients = torch.autograd.grad(output, wanted, gradient.to(output.dtype)) if wanted else ()
        results.append([output.detach(), *gradients])
    verdicts = [wrong(got, exact, _TOLERANCE) for got, exact in zip(*results)]  # noqa: B905  # The job's Python may be 3.8.
    return next((verdict for verdict in verdicts if verdict[0]), verdicts[0])


def _lower_triangle(size: int, device: str) -> Any:
    return torch.ones(size, size, dtype=torch.bool, device=device).tril()


def _shared_keys(device: str, queries: int, keys: int) -> list[Any]:
    query, key, value = inputs(device, queries, keys, dtype=torch.float32)
    return [query, key[:, :1].expand_as(key), value[:, :1].expand_as(value)]


@reproducer("query gradient, 192 keys", needs="torch", compiled=True, price="healthy.attention")
def half_tile_nan(device: str = "cuda", compiled: bool = False) -> Seen:
    return judge(low_scores(device, 128, 192), compiled)


@reproducer("key gradient, one query", needs="torch", price="healthy.attention")
def one_query_nan(device: str = "cuda") -> Seen:
    return judge(low_scores(device, 1, 128, batch=1))


@reproducer("gradients in two layouts", needs="torch", price="healthy.attention")
def gradient_layout(device: str = "cuda") -> Seen:
    tensors = inputs(device)
    judge(tensors, gradient=random(2, 4, 128, 64, device=device))
    return judge(tensors, gradient=random(2, 128, 4, 64, device=device).transpose(1, 2))


@reproducer("a query that sees no key", needs="torch", compiled=True, price="healthy.attention")
def empty_mask_row(device: str = "cuda", compiled: bool = False) -> Seen:
    query, key, value = inputs(device)
    left_padded = _lower_triangle(128, device)
    left_padded[:, :16] = False
    return judge([query * 3, key, value, left_padded], compiled)


@reproducer(
    "float32 mask, bfloat16 query",
    needs="torch",
    compiled=True,
    price="healthy.attention",
    fails_with=("invalid dtype for bias",),
)
def float32_mask(device: str = "cuda", compiled: bool = False) -> Seen:
    return judge([*inputs(device), random(2, 4, 128, 128, device=device, dtype=torch.float32)], compiled)


@reproducer(
    "65,544 samples", needs="torch", price="healthy.attention", fails_with=("mha_graph.execute", "CUDA error: invalid")
)
def huge_batch(device: str = "cuda") -> Seen:
    return judge([random(65544, 1, 2, 8, device=device) for _ in "qkv"])


@reproducer("65,544 heads", needs="torch", price="healthy.float32_attention", fails_with=("CUDA error: invalid",))
def many_heads(device: str = "cuda") -> Seen:
    return judge([random(1, 65544, 2, 8, device=device, dtype=torch.float32) for _ in "qkv"])


@reproducer("a query that is a slice", needs="torch", price="healthy.attention", fails_with=("misaligned address",))
def misaligned_query(device: str = "cuda") -> Seen:
    _, key, value = inputs(device)
    return judge([random(2, 4, 128, 72, device=device)[..., 1:65], key, value])


@reproducer(
    "a slice after 600 decoding calls", needs="torch", price="healthy.attention", fails_with=("misaligned address",)
)
def misaligned_late_in_decoding(device: str = "cuda") -> Seen:
    query, key, value = inputs(device, queries=1)
    for _ in range(600):
        attend(query, key, value)
    return judge([query, random(2, 4, 128, 72, device=device)[..., 1:65], value], differentiate=())


@reproducer(
    "a mask that is a slice",
    needs="torch",
    price="healthy.attention",
    fails_with=("misaligned address", "CUDNN_STATUS", "mha_graph.execute"),
)
def misaligned_mask(device: str = "cuda") -> Seen:
    return judge([*inputs(device), random(256, 256, device=device)[3:131, 3:131]])


@reproducer(
    "a mask of one column",
    needs="torch",
    price="healthy.attention",
    fails_with=("last dimension must be contiguous", "misaligned address", "CUDNN_STATUS", "mha_graph.execute"),
)
def one_column_mask(device: str = "cuda") -> Seen:
    return judge([*inputs(device), random(2, 1, 128, 1, device=device)])


@reproducer("a negative scale", needs="torch", price="healthy.attention")
def negative_scale(device: str = "cuda") -> Seen:
    return judge(inputs(device), is_causal=True, scale=-0.1)


@reproducer("shared keys with a mask", needs="torch", compiled=True, price="healthy.float32_attention")
def shared_keys_mask(device: str = "cuda", compiled: bool = False) -> Seen:
    return judge([*_shared_keys(device, 129, 129), _lower_triangle(129, device)], compiled, differentiate=())


@reproducer("shared keys, causal", needs="torch", price="healthy.float32_attention")
def shared_keys_causal(device: str = "cuda") -> Seen:
    return judge(_shared_keys(device, 1, 50), differentiate=(), is_causal=True)


@reproducer(
    "a mask under save_on_cpu", needs="torch", price="healthy.float32_attention", fails_with=("not correctly aligned",)
)
def offloaded_mask(device: str = "cuda") -> Seen:
    mask = random(2, 1, 50, 77, device=device, dtype=torch.float32)
    with torch.autograd.graph.save_on_cpu(pin_memory=device == "cuda"):
        return judge([*inputs(device, 50, 77, dtype=torch.float32), mask])


@reproducer(
    "a gradient for the mask alone",
    needs="torch",
    price="healthy.float32_attention",
    fails_with=("LSE is not correctly aligned", "illegal memory access"),
)
def only_mask_gradient(device: str = "cuda") -> Seen:
    mask = random(2, 4, 128, 128, device=device, dtype=torch.float32)
    return judge([*inputs(device, dtype=torch.float32), mask], differentiate=(3,))


@reproducer("a mask of 9 GB", needs="torch", price="healthy.float32_attention")
def huge_mask(device: str = "cuda") -> Seen:
    keys = 65536 if device == "cuda" else 256
    query, key, value = (random(1, 1, length, 64, device=device) for length in (keys + 512, keys, keys))
    mask = torch.zeros(keys + 512, keys, device=device, dtype=query.dtype)
    mask[keys:, 32:] = -math.inf
    with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        last_rows = attend(query, key, value, mask)[:, :, -64:]
    exact = exact_attention(query[:, :, -64:].double(), key.double(), value.double(), mask[-64:].double())
    return wrong(last_rows, exact, _TOLERANCE)


@reproducer("flash on 34,000 samples", needs="torch", price="healthy.attention", fails_with=("illegal memory access",))
def flash_overflow(device: str = "cuda") -> Seen:
    batch = 34000 if device == "cuda" else 16
    query, key, value = (random(batch, 16, 4, 32, device=device).requires_grad_() for _ in "qkv")
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        attend(query, key, value).square().sum().backward()
    if device == "cuda":
        torch.cuda.synchronize()  # The crash shows here, and not as the failure of some later call.
    last = [tensor[-8:].detach().double().requires_grad_() for tensor in (query, key, value)]
    exact_attention(*last).square().sum().backward()
    return wrong(query.grad[-8:], last[0].grad, _TOLERANCE)
