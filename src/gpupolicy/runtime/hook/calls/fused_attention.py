"""Rules for torch's attention, at its fused kernels.

The backward remedies act here. So do switches that are flags of torch, since a flag that is held while a call is made
is no longer held in its backward pass, or when compiled code runs.
"""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import Any, Mapping, NamedTuple, Sequence

from ..for_torch import CONTROLS
from ..orders import CallRule
from ..voice import Voice
from .attention_call import ALIGNMENT, AttentionCall, signature
from .attention_kernels import KERNEL_OF_SWITCH
from .backward_remedies import BACKWARD_REMEDIES, Arguments, Differentiate
from .dispatcher import Function, Interceptor, dtype_name, find_operator, torch
from .operators import guard_operators
from .rulebook import Rulebook, Verdict
from .where import may_hold

MOST_SIGNATURES = 4096

# The forward operators, with their kernel and device. Each has a twin whose name ends in `_backward`.
_OPERATORS = {
    "_scaled_dot_product_cudnn_attention": ("cudnn", "cuda"),
    "_scaled_dot_product_efficient_attention": ("efficient", "cuda"),
    "_scaled_dot_product_flash_attention": ("flash", "cuda"),
    "_scaled_dot_product_flash_attention_for_cpu": ("flash", "cpu"),
}


def is_backward_remedy(name: str) -> bool:
    return any(name in remedies for remedies in BACKWARD_REMEDIES.values())


def flags_among(verdict: Verdict, with_kernels_on: bool = False) -> Verdict:
    """The switches that are held as flags of torch. A kernel is turned off by choosing another."""
    return {
        name: rule
        for name, rule in verdict.items()
        if name in CONTROLS and (name not in KERNEL_OF_SWITCH or (with_kernels_on and rule.switches[name]))
    }


def guard_fused_kernels(rules: Sequence[CallRule], voice: Voice, interceptor: Interceptor) -> None:
    for name, (kernel, device) in _OPERATORS.items():
        reaching = [rule for rule in rules if may_hold(rule.where, kernel=kernel, device=device)]
        with_flags = [rule for rule in reaching if _has_flags(rule)]
        with_remedies = [rule for rule in reaching if rule.switches.keys() & BACKWARD_REMEDIES[kernel].keys()]
        backward_rules = [rule for rule in reaching if rule in with_flags or rule in with_remedies]
        for operator, own, is_backward in ((name, with_flags, False), (f"{name}_backward", backward_rules, True)):
            if own and find_operator(operator):
                guard = _KernelGuard(Rulebook(own, voice), kernel, is_backward)
                interceptor.before_kernel(find_operator(operator), guard.run)
    # Where nn.MultiheadAttention's fast path uses a fused kernel, it calls attention. Otherwise it computes by itself.
    unfused = [rule for rule in rules if may_hold(rule.where, kernel="math", backward=False)]
    fast_path_rules = [rule for rule in unfused if rule.warn or _has_flags(rule)]
    guard_operators({"_native_multi_head_attention": _fast_path_call}, fast_path_rules, voice, interceptor)


def _has_flags(rule: CallRule) -> bool:
    return bool(flags_among(dict.fromkeys(rule.switches, rule)))


class _KernelCall(AttentionCall):
    backward = False  # An attribute in place of the property: below autograd, the tensors do not tell.


class _Plan(NamedTuple):
    flags: Verdict
    remedies: Verdict  # The innermost first.


_NOTHING_TO_DO = _Plan(flags={}, remedies={})


class _KernelGuard:
    def __init__(self, book: Rulebook, kernel: str, is_backward: bool) -> None:
        self._book = book
        self._kernel = kernel
        self._is_backward = is_backward
        self._plans: dict[tuple[Any, ...], _Plan] = {}  # By signature.

    def run(self, kernel: Function, given: Arguments) -> Any:
        query = given["query"]
        # A job's own backward function may return None, and autograd hands that on as the output's gradient.
        has_no_gradient = self._is_backward and _gradient_in(given) is None
        if has_no_gradient or query.is_meta or query.is_nested or query.dim() != 4:
            return kernel(given)
        tensors = query, given["key"], given["value"]
        mask = given.get("attn_bias", given.get("attn_mask"))
        rest = mask, given.get("dropout_p", 0.0), given.get("is_causal", False)
        backward = self._is_backward or given.get("compute_log_sumexp", query.requires_grad)
        layouts = _backward_layouts(given) if self._is_backward else None
        call_signature = signature(*tensors, rest, given.get("scale")), backward, layouts
        plan = self._plans.get(call_signature)
        if plan == _NOTHING_TO_DO:
            return kernel(given)
        if plan is None:
            call = _KernelCall(*tensors, *rest, scale=given.get("scale"))
            call.known_kernel, call.backward = self._kernel, backward
            if len(self._plans) > MOST_SIGNATURES:
                self._plans.clear()
            plan = self._plans[call_signature] = self._plan_for(call)
        return self._follow(plan, call_signature, kernel, given)

    def _plan_for(self, call: AttentionCall) -> _Plan:
        verdict = self._book.verdict(self._book.matching(call))
        names = reversed(BACKWARD_REMEDIES[self._kernel]) if self._is_backward else ()
        remedies = {name: verdict[name] for name in names if name in verdict and verdict[name].switches[name]}
        return _Plan(flags_among(verdict), remedies)

    def _follow(self, plan: _Plan, call_signature: tuple[Any, ...], kernel: Function, given: Arguments) -> Any:
        def innermost(arguments: Arguments) -> Any:
            if arguments is given:  # No remedy had anything to change, so none will in calls with this signature.
                self._plans[call_signature] = _Plan(plan.flags, remedies={})
            return kernel(arguments)

        compute: Differentiate = innermost
        for name, rule in plan.remedies.items():
            compute = functools.partial(self._remedy, name, rule, compute)
        if not plan.flags:
            return compute(given)
        with self._book.holding(torch, plan.flags):
            return compute(given)

    def _remedy(self, name: str, rule: CallRule, differentiate: Differentiate, given: Arguments) -> Any:
        gradients = BACKWARD_REMEDIES[self._kernel][name](given, differentiate)
        if gradients is None:
            return differentiate(given)
        self._book.acted(rule, name)
        return gradients


def _backward_layouts(given: Arguments) -> tuple[Any, ...]:
    """What the backward remedies read, beyond the signature of the forward call."""
    gradient = _gradient_in(given)
    return gradient.shape, gradient.stride(), gradient.storage_offset() % ALIGNMENT, given["out"].stride()


def _gradient_in(given: Arguments) -> Any:
    """The first argument of each backward operator. They do not agree on its name."""
    return next(iter(given.values()))


def _fast_path_call(given: Mapping[str, Any]) -> Any:
    query, key, mask, heads = given["query"], given["key"], given.get("mask"), given["num_head"]
    if query.is_cuda and mask is None and not given.get("need_weights", True):
        return None
    call = SimpleNamespace(framework="torch", kernel="math", backward=False, causal=False, dropout=False)
    call.device, call.dtype = query.device.type, dtype_name(query)
    call.mask = None if mask is None else dtype_name(mask)
    call.batch, call.heads, call.key_heads, call.head_size = query.size(0), heads, heads, given["embed_dim"] // heads
    if not query.is_nested:
        call.query_length, call.key_length = query.size(1), key.size(1)
    return call
