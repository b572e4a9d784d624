"""Carries out the warnings, the choice of kernel and the forward remedies for one call of attention."""

from __future__ import annotations

from typing import Any, Collection, NamedTuple, Sequence

from ..orders import CallRule
from . import tracing
from .attention_call import FIELDS_OF_STATE, AttentionCall, signature
from .attention_kernels import KERNEL_OF_SWITCH, RedirectedCall, additive_mask, in_usual_layout, redirected
from .dispatcher import Function, torch
from .forward_remedies import FORWARD_REMEDIES
from .fused_attention import MOST_SIGNATURES, flags_among
from .rulebook import Rulebook, Verdict
from .where import ANY, fields_in


class _Outlook(NamedTuple):
    """What is known of all calls with one signature."""

    candidates: Sequence[CallRule]  # The rules that can name such a call.
    only_converts_mask: bool = False  # Each gets `additive_boolean_mask`, and then no rule can name it.


_UNNAMED = _Outlook(candidates=())


class Guard:
    """Some rules in front of `unguarded`, which computes a call as torch would."""

    def __init__(self, book: Rulebook, unguarded: Function) -> None:
        self._book = book
        self._unguarded = unguarded
        self._outlooks: dict[tuple[Any, ...], _Outlook] = {}  # By signature.
        self.has_seen_misaligned = False
        self.attend = self._entry()

    @property
    def rule_count(self) -> int:
        """It falls when a rule that only warns has done so."""
        return len(self._book.rules)

    def may_name(self, calls: AllLike) -> bool:
        """Whether some rule can name one of these calls."""
        return bool(self._book.matching(calls))

    def _entry(self) -> Function:
        """The function that takes the calls. A call that no rule can name leaves it after one look-up."""
        plain_tensor, outlook_of, unguarded = torch.Tensor, self._outlooks.get, self._unguarded

        def attend(query: Any, key: Any, value: Any, *rest: Any, **options: Any) -> Any:
            if type(query) is type(key) is plain_tensor:
                outlook = outlook_of(signature(query, key, value, rest, options.get("scale")))
                if outlook is _UNNAMED:
                    return unguarded(query, key, value, *rest, **options)
                # Most jobs that pad their batches make such calls, so these get a short way too.
                if outlook is not None and outlook.only_converts_mask:
                    return unguarded(query, key, value, additive_mask(rest[0], query.dtype), *rest[1:], **options)
            return self._examine(AttentionCall(query, key, value, *rest, **options))

        return attend

    def _examine(self, call: AttentionCall) -> Any:
        is_traced = tracing.is_traced(call.query) or tracing.is_traced(call.key)
        if call.query.is_nested or call.device not in ("cuda", "cpu") or (is_traced and tracing.is_exporting()):
            return self._run(call)
        if call.mask not in (None, "bool", "float32", call.dtype):
            return self._run(call)  # torch rejects it, which a kernel of our choice would not.
        # A subclass or a mode has already seen the call, and must not see its parts as calls of their own.
        with torch._C.DisableTorchFunction():
            rules = self._book.matching(call, self._outlook(call).candidates)
            if self._book.warn(rules):
                self._outlooks.clear()
            verdict = self._book.verdict(rules)
            if is_traced and verdict and not tracing.separate_compile_cache(self._book.rules):
                for rule in verdict.values():
                    why = "this torch has no way to tell its cached code from ours"
                    self._book.voice.not_applied(rule.rule, "the rule in code from torch.compile's cache", why)
            flags = flags_among(verdict, with_kernels_on=True)
            if not flags:
                return self._compute(call, verdict, ())
            with self._book.holding(torch, flags):
                return self._compute(call.replace(), verdict, ())  # The flags may change torch's choice of kernel.

    def _compute(self, call: AttentionCall, verdict: Verdict, avoided: tuple[str, ...]) -> Any:
        """The call's output. `avoided` holds the kernels that were turned off for a call that this one stands for."""
        for name, rule in verdict.items():
            if name in KERNEL_OF_SWITCH and not rule.switches[name]:
                avoided += (KERNEL_OF_SWITCH[name],)
                self._book.acted(rule, name)
        if avoided and call.kernel in avoided:
            return in_usual_layout(call, self._compute_anew(redirected(call, avoided), avoided))

        def attend(changed: AttentionCall) -> Any:
            if isinstance(call, RedirectedCall):  # It cannot go back to torch: the job may allow no kernel that fits.
                changed = redirected(changed, avoided)
            return self._compute_anew(changed, avoided)

        for name, remedy in FORWARD_REMEDIES.items():
            if name in verdict and verdict[name].switches[name]:
                output = remedy(call, attend)
                if output is not None:
                    self._book.acted(verdict[name], name)
                    return output
        return self._run(call)

    def _compute_anew(self, call: AttentionCall, avoided: tuple[str, ...]) -> Any:
        """For a call that a rule has made. Other rules may name it."""
        outlook = self._outlook(call)
        if outlook is _UNNAMED and not avoided:
            return self._run(call)
        return self._compute(call, self._book.verdict(self._book.matching(call, outlook.candidates)), avoided)

    def _run(self, call: AttentionCall) -> Any:
        if isinstance(call, RedirectedCall):
            return call.run()
        return self._unguarded(call.query, call.key, call.value, *call.rest, **call.options)

    def _outlook(self, call: AttentionCall) -> _Outlook:
        if not type(call.query) is type(call.key) is torch.Tensor:
            return _Outlook(self._book.rules)
        call_signature = signature(call.query, call.key, call.value, call.rest, call.options.get("scale"))
        outlook = self._outlooks.get(call_signature)
        if outlook is None:
            if len(self._outlooks) > MOST_SIGNATURES:
                self._outlooks.clear()
            outlook = self._outlooks[call_signature] = self._new_outlook(call)
        return outlook

    def _new_outlook(self, call: AttentionCall) -> _Outlook:
        candidates = self._book.matching(AllLike(call, FIELDS_OF_STATE))
        if not candidates:
            return _UNNAMED
        if any("seen_misaligned" in fields_in(rule.where) for rule in candidates):
            self.has_seen_misaligned = True
        if call.mask != "bool" or not all(map(_always_converts_mask, candidates)):
            return _Outlook(candidates)
        converted = torch.empty_like(call.attn_mask, dtype=call.query.dtype, device="meta")
        return _Outlook(candidates, only_converts_mask=self._outlook(call.replace(attn_mask=converted)) is _UNNAMED)


def _always_converts_mask(rule: CallRule) -> bool:
    depends_on_state = fields_in(rule.where) & FIELDS_OF_STATE
    return rule.switches == {"additive_boolean_mask": True} and not rule.warn and not depends_on_state


class AllLike:
    """Stands for all calls that differ from this one only in the open fields, or by lacking a flag that may clear."""

    def __init__(self, call: AttentionCall, open_fields: Collection[str], may_clear: Collection[str] = ()) -> None:
        self._call, self._open_fields, self._may_clear = call, open_fields, may_clear

    def __getattr__(self, name: str) -> Any:
        value = ANY if name in self._open_fields else getattr(self._call, name)
        if name in self._may_clear and value:
            value = ANY
        vars(self)[name] = value
        return value
