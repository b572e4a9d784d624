"""The calls that a rule's `during` can name, their fields, and the remedies that act on one call.

`runtime.hook.calls` reads the fields in the job. It gets each `where` as the plain JSON that `where_document` makes:

    {"backward": [true], "mask": ["absent", "bool"], "any_of": [{...}, {...}],
     "batch": [{"bounds": [[">=", 2], ["<", 8]]}], "key_length": [{"modulo": 128, "bounds": [["==", 64]]}]}

Every key must hold. A field holds if one item of its list does.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from gpupolicy.errors import suggestion
from gpupolicy.policy.compiler_repairs import REPAIRS


class Field(NamedTuple):
    """Something that a call's arguments show without a look at any tensor's contents."""

    kind: Literal["flag", "number", "choice"]
    doc: str
    choices: tuple[str, ...] = ()


class Call(NamedTuple):
    """One kind of call."""

    doc: str
    fields: Mapping[str, Field]


class Remedy(NamedTuple):
    """A switch that exists only for the length of a call, since it changes the call's arguments."""

    call: str
    doc: str


class WhereError(ValueError):
    """A fault in a `where`. `path` leads from the `where` to it, and `on_key` says that its last key is wrong."""

    def __init__(self, message: str, path: tuple[str | int, ...] = (), on_key: bool = False) -> None:
        super().__init__(message)
        self.path = path
        self.on_key = on_key


DTYPES = (
    *("float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float4_e2m1fn_x2"),
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
)
_SHORT_DTYPES = {"fp16": "float16", "half": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}
_PRESENCE = ("present", "absent")

_TENSOR_FIELDS = {
    "device": Field("choice", "Where the tensors are. ROCm is `cuda` too.", ("cuda", "cpu")),
    "dtype": Field("choice", "The type that is computed in, after autocast.", DTYPES),
    "backward": Field("flag", "A gradient will be taken, or is being taken."),
}

CALLS = {
    "attention": Call(
        "Scaled dot-product attention.",
        {
            **_TENSOR_FIELDS,
            "framework": Field("choice", "Whose call it is. A rule without this is for torch.", ("torch", "jax")),
            "kernel": Field("choice", "The kernel that would run it.", ("cudnn", "flash", "efficient", "math")),
            "causal": Field("flag", "`is_causal` is set."),
            "mask": Field("choice", "The mask's type, or `absent`.", DTYPES),
            "dropout": Field("flag", "The dropout probability is above 0."),
            "batch": Field("number", "The batch size."),
            "heads": Field("number", "The number of query heads."),
            "key_heads": Field("number", "The number of key heads."),
            "query_length": Field("number", "The number of queries."),
            "key_length": Field("number", "The number of keys."),
            "head_size": Field("number", "The width of a query head."),
            "positive_scale": Field("flag", "`scale` is above 0, or not given."),
            "shared_keys": Field("flag", "One head of keys and values is expanded to all heads, without a copy."),
            "misaligned": Field("flag", "A row of query, key or value starts off 16 bytes, as in a copy none would."),
            "seen_misaligned": Field("flag", "`misaligned`, but not looked for in routine decoding, which is faster."),
            "mask_misaligned": Field("flag", "An additive mask starts off 16 bytes."),
            "mask_one_column": Field("flag", "The mask has one column, which stands for all keys."),
            "mask_span": Field("number", "The mask's rows times the elements from one row to the next."),
            "only_mask_gradient": Field("flag", "The mask requires a gradient, and query, key and value do not."),
            "padded_elements": Field("number", "The query's elements, with its length in 128s and its heads in 32s."),
        },
    ),
    "convolution": Call(
        "A convolution, plain or transposed.",
        {
            **_TENSOR_FIELDS,
            "dimensions": Field("number", "The number of spatial dimensions: 3 for `conv3d`."),
            "transposed": Field("flag", "It is a transposed convolution."),
            "batch": Field("number", "The batch size."),
            "in_channels": Field("number", "The channels of the input."),
            "out_channels": Field("number", "The channels of the output."),
            "groups": Field("number", "The number of groups."),
            "kernel_size": Field("number", "The longest side of the filter."),
            "stride": Field("number", "The largest stride."),
            "dilation": Field("number", "The largest dilation."),
            "elements": Field("number", "The number of elements of the input."),
        },
    ),
    "matmul": Call(
        "A product of an m by k and a k by n matrix, as in `@`, `linear`, `einsum` and `_scaled_mm`.",
        {
            **_TENSOR_FIELDS,
            "batch": Field("number", "The number of products; 1 for a single one."),
            "m": Field("number", "The rows of the result."),
            "n": Field("number", "The columns of the result."),
            "k": Field("number", "The length that is summed over."),
        },
    ),
    "compile": Call("The job's first use of `torch.compile`.", {}),
}

_ATTENTION_REMEDIES = {
    "additive_boolean_mask": "Turns a boolean mask into 0 and minus infinity before torch does.",
    "compute_in_float32": "Computes a 16-bit call in float32, and rounds the output.",
    "copy_misaligned": "Copies a query, key, value or mask that is misaligned.",
    "copy_shared_keys": "Gives each head its own copy of shared keys.",
    "scale_queries": "Moves a scale that is negative or zero into the queries.",
    "split_call": "Computes a call in pieces of at most 32,768 samples or heads, and 2**31 elements of mask.",
    "widen_mask": "Repeats a mask's one column for each key.",
    "pad_keys": "In cuDNN's backward pass, pads the keys to a multiple of 128, or takes the last few by themselves.",
    "pad_queries": "In cuDNN's backward pass, adds a second query to a single one.",
    "steady_gradient_layout": "In cuDNN's backward pass, copies a gradient whose layout is not that of earlier ones.",
    "align_saved_mask": "In the efficient kernel's backward pass, pads the mask's rows again.",
    "state_lengths": "In JAX's cuDNN backward pass, states the lengths of the sequences.",
}

REMEDIES = {
    **{name: Remedy("attention", doc) for name, doc in _ATTENTION_REMEDIES.items()},
    **{name: Remedy("compile", doc) for name, doc in REPAIRS.items()},
}


def check_call_name(name: str) -> str:
    """Returns the name, or raises ValueError with the mend."""
    if name not in CALLS:
        raise ValueError(f"unknown call '{name}'{suggestion(name, CALLS)}")
    return name


def where_document(call: str, mapping: object) -> dict[str, Any]:
    """A `where` as the plain JSON that the hook tests. Raises WhereError, a ValueError, for the first fault."""
    return _where(check_call_name(call), mapping, ())


def _where(call: str, mapping: object, path: tuple[str | int, ...]) -> dict[str, Any]:
    if not isinstance(mapping, Mapping):
        raise WhereError("expected a mapping; write it as 'field: value' lines", path)
    fields = CALLS[call].fields
    document: dict[str, Any] = {}
    for name, value in mapping.items():
        if name == "any_of":
            document[name] = _alternatives(call, value, (*path, name))
        elif name in fields:
            document[name] = _tests(name, fields[name], value, (*path, name))
        else:
            mend = suggestion(str(name), fields) if fields else "; it has none, so remove 'where'"
            raise WhereError(f"{call} has no field '{name}'{mend}", (*path, name), on_key=True)
    return document


def _alternatives(call: str, value: object, path: tuple[str | int, ...]) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not value:
        raise WhereError("expected a list of conditions; start each item with '- '", path)
    alternatives = [_where(call, item, (*path, index)) for index, item in enumerate(value)]
    if {} in alternatives:
        message = "this is empty, so it would hold everywhere; give it a condition or remove it"
        raise WhereError(message, (*path, alternatives.index({})))
    return alternatives


def _tests(name: str, field: Field, value: object, path: tuple[str | int, ...]) -> list[Any]:
    tests: list[Any] = []
    try:
        for item in _listed(value):
            tests += [test for test in _read_item(name, field, item) if test not in tests]
    except ValueError as error:
        raise WhereError(str(error), path) from None
    return tests


def _listed(value: object) -> list[object]:
    if value == []:
        raise ValueError("the list is empty, so nothing can match; give it a value")
    return list(value) if isinstance(value, list | tuple) else [value]


def _read_item(name: str, field: Field, item: object) -> list[Any]:
    from gpupolicy.facts.values import parse_flag  # A launch needs only this module's tables.

    if field.kind == "number" and isinstance(item, Mapping):
        return _remainders(item)
    text = _single(item)
    if text.lower() in _PRESENCE:
        if name != "mask":
            raise ValueError(f"every call has a value of {name}; test that value")
        return [text.lower()]
    if field.kind == "flag":
        return [parse_flag(text)]
    if field.kind == "number":
        return [{"bounds": _bounds(text)}]
    return _choices(name, field, text.lower())


def _single(item: object) -> str:
    if not isinstance(item, str | int):
        raise ValueError("expected a single value or a list of them")
    return str(item).strip()


def _bounds(text: str) -> list[list[Any]]:
    from gpupolicy.policy.patterns import bounds

    return [[bound.operator, int(bound.amount)] for bound in bounds("number", text)]


def _remainders(item: Mapping[Any, Any]) -> list[dict[str, Any]]:
    from gpupolicy.facts.values import parse_number

    if item.keys() != {"modulo", "is"}:
        raise ValueError("a remainder takes 'modulo' and 'is'; write it like {modulo: 128, is: 64}")
    modulo = parse_number(_single(item["modulo"]))
    if modulo < 2:
        raise ValueError("'modulo' must be 2 or more")
    tests: list[dict[str, Any]] = []
    for remainder in _listed(item["is"]):
        clauses = _bounds(_single(remainder))
        for operator, amount in clauses:
            least = amount + 1 if operator == ">" else amount
            if operator in ("==", ">=", ">") and least >= modulo:
                raise ValueError(f"a remainder modulo {modulo} is at most {modulo - 1}, so this never holds")
        tests.append({"modulo": modulo, "bounds": clauses})
    return tests


def _choices(name: str, field: Field, text: str) -> list[str]:
    from fnmatch import fnmatchcase

    if field.choices is DTYPES:
        text = text.removeprefix("torch.")
        text = _SHORT_DTYPES.get(text, text)
    if name == "device" and text in ("gpu", "rocm", "hip"):
        raise ValueError(f"device is never '{text}'; write cuda, which torch calls any GPU of NVIDIA or AMD")
    found = [choice for choice in field.choices if fnmatchcase(choice, text)]
    if not found:
        raise ValueError(f"{name} is never '{text}'{suggestion(text, field.choices)}")
    return found


def show_where(where: Mapping[str, Any]) -> str:
    """A `where` document as people read it: `backward, not causal, key_length % 128 == 64`."""
    return ", ".join(_show_key(name, tests) for name, tests in where.items())


def _show_key(name: str, tests: list[Any]) -> str:
    if name == "any_of":
        return " or ".join(f"({show_where(alternative)})" for alternative in tests)
    if isinstance(tests[0], bool):
        return " or ".join(name if test else f"not {name}" for test in tests)
    if isinstance(tests[0], str):
        return f"{name} {' or '.join(tests)}"
    return f"{name} {' or '.join(map(_show_number, tests))}"


def _show_number(test: Mapping[str, Any]) -> str:
    clauses = " and ".join(f"{operator} {amount}" for operator, amount in test["bounds"])
    return f"% {test['modulo']} {clauses}" if "modulo" in test else clauses
