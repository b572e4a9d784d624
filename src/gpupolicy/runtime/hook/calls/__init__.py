"""`during: {call, where}`: rules that act on single calls.

The modules that need a framework are imported only once the job has imported it.
"""

from __future__ import annotations

import contextlib
from typing import Any, Sequence

from ..control import Undo, first_line, hook_module
from ..orders import CallRule
from ..voice import Voice
from ..watch import after_import

# For each framework and call: the module whose import starts the guard, and the module here that has `guard`.
_GUARDS = {
    ("torch", "attention"): ("torch", "attention"),
    ("torch", "convolution"): ("torch", "convolution"),
    ("torch", "matmul"): ("torch", "matmul"),
    ("jax", "attention"): ("jax._src.cudnn.fused_attention_stablehlo", "jax_attention"),
}


def guard_calls(rules: Sequence[CallRule], voice: Voice) -> Undo:
    """From now on, the job's calls follow these rules. Returns what ends that."""
    undos = contextlib.ExitStack()
    for (framework, call), (watched, guard_module) in _GUARDS.items():
        own = [rule for rule in rules if rule.call == call and framework in rule.where.get("framework", ["torch"])]
        if own:
            _guard_after_import(watched, guard_module, own, voice, undos)
    compile_rules = [rule for rule in rules if rule.call == "compile"]
    if compile_rules:
        from ..compiler import guard_compiler

        undos.callback(guard_compiler(compile_rules, voice))
    return undos.close


def _guard_after_import(
    watched: str, guard_module: str, rules: Sequence[CallRule], voice: Voice, undos: contextlib.ExitStack
) -> None:
    def start(module: Any) -> None:
        try:
            with contextlib.ExitStack() as own_undos:  # A guard that fails half way leaves nothing behind.
                hook_module(f"calls.{guard_module}").guard(rules, voice, own_undos)
                undos.push(own_undos.pop_all())
        except Exception as error:  # The job's import must still work.
            what = "the rule" if len(rules) == 1 else f"this rule and {len(rules) - 1} more"
            voice.not_applied(rules[-1].rule, f"{what} for {rules[-1].call} calls", first_line(error))

    undos.callback(after_import(watched, start))
