"""Plain eager calls of attention stay out of the dispatcher's Python, and all other routes are guarded all the same."""

import pytest

pytestmark = pytest.mark.slow

IN_DISPATCHER = """
def in_dispatcher():
    return "AutogradCPU" in torch._C._dispatch_dump("aten::scaled_dot_product_attention")
"""


def test_eager_models_never_put_python_into_the_dispatcher(early_job):
    early_job(
        IN_DISPATCHER,
        """
        from transformers import LlamaConfig, LlamaForCausalLM
        guard(NO_FLASH_FOR_ODD_KEYS)
        sizes = dict(hidden_size=16, intermediate_size=16, num_attention_heads=2, num_key_value_heads=1)
        llama = LlamaForCausalLM(LlamaConfig(num_hidden_layers=1, vocab_size=4, **sizes)).eval()
        tokens = torch.ones(2, 10, dtype=torch.long)
        llama.generate(tokens, attention_mask=tokens.tril(8), max_new_tokens=4, pad_token_id=0)
        with torch.autocast("cpu"):
            torch.nn.TransformerEncoderLayer(8, 2, dropout=0.0)(torch.randn(12, 2, 8)).sum().backward()
        assert not in_dispatcher()
        torch.ops.aten.scaled_dot_product_attention(*qkv(16))
        assert in_dispatcher()
        """,
    )


def test_a_repeated_call_that_no_rule_names_runs_one_function(early_job):
    early_job("""
        guard(NO_FLASH_FOR_ODD_KEYS)
        tensors, entered = qkv(16), []
        for options in ({}, {"attn_mask": None, "is_causal": True, "scale": 0.5}):
            attention(*tensors, **options)
            sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
            attention(*tensors, **options)
            sys.setprofile(None)
        assert entered == ["function"] * 2
    """)


@pytest.mark.parametrize(
    "making",
    [
        "torch.jit.script(Model())",
        "torch.jit.script(ByOperator())",
        "torch.jit.trace(Model(), qkv(16))",
        "torch.jit.load('saved.pt')",
        "torch.fx.symbolic_trace(Model())",
    ],
)
def test_torchscript_and_fx(early_job, making):
    early_job(f"""
        guard(NO_FLASH_FOR_ODD_KEYS)
        warnings.simplefilter("ignore")
        source = "class %s(torch.nn.Module):\\n    def forward(self, q, k, v):\\n        return torch.%s(q, k, v)\\n"
        pathlib.Path("model.py").write_text(
            "import torch\\n"
            + source % ("Model", "nn.functional.scaled_dot_product_attention")
            + source % ("ByOperator", "ops.aten.scaled_dot_product_attention")
        )
        sys.path.insert(0, os.getcwd())
        from model import ByOperator, Model
        if not (child := os.fork()):
            torch.jit.script(Model()).save("saved.pt")
            os._exit(0)
        os.waitpid(child, 0)
        model = {making}
        assert not uses_flash(model, *qkv(12)) and uses_flash(model, *qkv(16))
    """)


@pytest.mark.parametrize(
    ("module", "inputs", "wrapping"),
    [
        ("MultiheadAttention", "x, x, x", ""),
        ("MultiheadAttention", "x, x, x", "torch.jit.script"),
        ("TransformerEncoderLayer", "x", ""),
        ("TransformerEncoderLayer", "x", "torch.jit.script"),
        ("TransformerEncoderLayer", "x", "torch.compile(backend='aot_eager', fullgraph=True)"),
    ],
)
def test_a_module_is_guarded_once_it_takes_its_fast_path(early_job, module, inputs, wrapping):
    early_job(
        IN_DISPATCHER,
        f"""
        module, x = torch.nn.{module}(8, 2, batch_first=True).eval(), torch.randn(2, 4, 8)
        guard(NO_FLASH_FOR_ODD_KEYS)
        by_the_slow_path = module({inputs})
        assert not in_dispatcher()
        warnings.simplefilter("ignore")
        with torch.no_grad():
            assert "aten::_native_multi_head_attention" in operators({wrapping}(module), {inputs})
            torch.testing.assert_close({wrapping}(module)({inputs}), by_the_slow_path)
        assert in_dispatcher()
        """,
    )


def test_what_knows_the_function_by_its_identity_still_does(early_job):
    early_job("""
        from torch.nn.attention.bias import causal_lower_right
        guard(NO_FLASH_FOR_ODD_KEYS)
        q, k, v = qkv(16)
        mask = torch.ones(6, 16, dtype=torch.bool).tril(10)
        torch.testing.assert_close(attention(q, k, v, attn_mask=causal_lower_right(6, 16)), attention(q, k, v, mask))

        seen = []
        class Watching(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, arguments=(), options=None):
                seen.append((function, len(arguments), options))
                return function(*arguments, **options)
        with Watching():
            attention(q, k, v, None, is_causal=True)
        assert seen == [(torch.nn.functional.scaled_dot_product_attention, 4, {"is_causal": True})]
        assert torch.overrides.resolve_name(attention) == "torch.nn.functional.scaled_dot_product_attention"
    """)


def test_autocast_gives_what_it_gives_bare_and_rules_see_its_types(early_job):
    early_job("""
        tensors = [*qkv(16, requires_grad=True), torch.randn(6, 16)]
        def step():
            with torch.autocast("cpu"):
                output = attention(*tensors)
            return output, *torch.autograd.grad(output.sum(), tensors[:3])
        bare = step()
        guard(NO_FLASH_FOR_ODD_KEYS)
        torch.testing.assert_close(step(), bare, rtol=0, atol=0)
        guard(during("attention", "dtype: bfloat16, mask: bfloat16", "switches: {flash_attention: off}"))
        assert not uses_flash(step) and step()[0].dtype is torch.bfloat16
    """)


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ("misaligned: true", "attention(torch.randn(q.numel() + 1)[1:].view_as(q), k, v)"),
        ("causal: true", "attention(q, k, v, is_causal=True)"),
        ("causal: true", "attention(q, k, v, None, 0.0, True)"),
        ("mask: present", "attention(q, k, v, attn_mask=torch.ones(6, 16))"),
        ("positive_scale: false", "attention(q, k, v, scale=-1.0)"),
        ("dtype: bfloat16", "attention(q.bfloat16(), k.bfloat16(), v.bfloat16())"),
        ("dtype: bfloat16", "torch.autocast('cpu')(lambda: attention(q, k, v))()"),
        ("shared_keys: true", "attention(q, k[:, :1].expand_as(k), v[:, :1].expand_as(v))"),
        ("key_length: 15", "attention(q, k[:, :, :15], v[:, :, :15])"),
    ],
)
def test_a_call_is_not_taken_for_the_one_before_it(early_job, where, named):
    done = early_job(f"""
        guard(during("attention", {where!r}, "warn: named"))
        q, k, v = qkv(16)
        for _ in range(3):
            attention(q, k, v)
        os.write(2, b"so far, silent\\n")
        {named}
    """)
    assert done.stderr == "so far, silent\ngpupolicy: warning: rule: named\n"


def test_a_repeated_call_under_autocast_runs_one_function(early_job):
    early_job("""
        guard(NO_FLASH_FOR_ODD_KEYS)
        tensors, entered = qkv(16), []
        with torch.autocast("cpu"):
            attention(*tensors)
            sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
            output = attention(*tensors)
            sys.setprofile(None)
        assert entered == ["function"] and output.dtype is torch.bfloat16
    """)


def test_a_compiled_forward_pass_runs_none_of_the_guard(job):
    job("""
        guard(during("attention", "seen_misaligned: true", "switches: {copy_misaligned: on}"))
        tensors, modules = qkv(16, queries=1), set()
        compiled = torch.compile(lambda *given: attention(*given), fullgraph=True)
        compiled(*tensors)
        sys.setprofile(lambda frame, *_: modules.add(frame.f_globals.get("__name__", "")))
        compiled(*tensors)
        sys.setprofile(None)
        assert "torch._ops" in modules and not [name for name in modules if "gpupolicy" in name]
    """)


def test_the_rules_are_not_tested_anew_for_a_call_that_only_autocast_could_get_named(early_job):
    early_job("""
        guard(during("attention", "dtype: bfloat16", "warn: named"))
        tensors, entered = qkv(16), []

        def functions_run():
            attention(*tensors)
            entered.clear()
            sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
            attention(*tensors)
            sys.setprofile(None)
            return entered

        assert "matching" not in functions_run()
        attention(*(tensor.bfloat16() for tensor in tensors))  # The rule has warned, so it has no more to do.
        assert functions_run() == ["function"]
    """)
