"""The built-in attention rules on a real GPU: each bug by each route, against float64."""

import sys
import textwrap

import pytest

from support.program import GPUPOLICY, ROOT, run, write_policy

pytestmark = [pytest.mark.gpu, pytest.mark.slow]

PRELUDE = """
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from gpupolicy.checks.verify.reproducers import attention as bugs
from gpupolicy.checks.verify.reproducers.attention import attend, inputs, judge, low_scores, random

def right(seen):
    assert not seen[0], seen
"""


def bare(source, env=None):
    return run(sys.executable, "-c", PRELUDE + textwrap.dedent(source), env=env)


def cured(source, *options, env=None, prelude=PRELUDE):
    done = run(*GPUPOLICY, "apply", *options, "--", sys.executable, "-c", prelude + textwrap.dedent(source), env=env)
    assert done.returncode == 0, done.stderr
    assert "not applied" not in done.stderr
    return done


# Each takes few enough operators to compile in seconds.
COMPILED = (
    *("half_tile_nan", "one_query_nan", "gradient_layout", "empty_mask_row", "float32_mask", "huge_batch"),
    *("many_heads", "misaligned_query", "misaligned_mask", "one_column_mask", "negative_scale", "shared_keys_mask"),
    *("shared_keys_causal", "only_mask_gradient"),
)


def own_cache(folder):
    return {"TORCHINDUCTOR_CACHE_DIR": str(folder), "TORCHINDUCTOR_COMPILE_THREADS": "1"}


@pytest.mark.parametrize("bug", [*COMPILED, "offloaded_mask", "huge_mask", "flash_overflow"])
def test_each_bug_is_cured(bug):
    cured(f"right(bugs.{bug}())")


@pytest.mark.parametrize("bug", COMPILED)
def test_each_bug_is_cured_in_compiled_code_with_the_cache_of_a_bare_run(bug, tmp_path):
    source = f"""
        bugs.judge = lambda tensors, compiled=False, **options: judge(tensors, True, **options)
        right(bugs.{bug}())
    """
    bare(source, env=own_cache(tmp_path))
    cured(source, env=own_cache(tmp_path))


def test_a_misaligned_slice_made_inside_compiled_code(tmp_path):
    cured(
        """
        def sliced(query, key, value, mask):
            return attend(query[..., 1:65], key, value, mask[3:131, 3:131])

        _, key, value = inputs("cuda")
        wide, mask = random(2, 4, 128, 72, device="cuda"), random(256, 256, device="cuda")
        got = torch.compile(sliced, fullgraph=True)(wide, key, value, mask)
        right(bugs.wrong(got, sliced(wide.double(), key.double(), value.double(), mask.double()), 0.05))
        """,
        env=own_cache(tmp_path),
    )


def test_eager_routes_to_the_nan():
    done = cured(
        """
        from concurrent.futures import ThreadPoolExecutor
        from torch.utils.checkpoint import checkpoint
        query, key, value = tensors = low_scores("cuda", 128, 192)

        def within(context):
            def call(*given):
                with context():
                    return attend(*given)
            return call

        right(judge(tensors, function=torch.ops.aten.scaled_dot_product_attention))
        right(judge(tensors, function=within(lambda: sdpa_kernel([SDPBackend.CUDNN_ATTENTION], set_priority=True))))
        right(judge([t.float() for t in tensors], function=within(lambda: torch.autocast("cuda", torch.bfloat16))))
        right(judge(tensors, function=lambda *given: checkpoint(attend, *given, use_reentrant=False)))
        right(judge([query, key[:, :2], value[:, :2]], enable_gqa=True))
        right(judge([t.half() for t in tensors]))
        with ThreadPoolExecutor(4) as pool:
            list(map(right, pool.map(lambda keys: judge(low_scores("cuda", 128, keys)), (64, 128, 192, 256))))

        module = torch.nn.MultiheadAttention(64, 1, bias=False, batch_first=True).cuda().bfloat16()
        module.in_proj_weight.data.copy_(torch.eye(64).repeat(3, 1))
        module(query[0], key[0], value[0], need_weights=False)[0].sum().backward()
        assert module.in_proj_weight.grad.isfinite().all()
        """,
    )
    assert "Warning" not in done.stderr


def test_dropout_drops_the_same_entries_as_without_the_cure():
    cured("""
        import gpupolicy

        def gradients(tensors):
            leaves = [tensor.requires_grad_() for tensor in tensors]
            return torch.autograd.grad(attend(*leaves, dropout_p=0.25).square().sum(), leaves)

        assert all(gradient.isfinite().all() for gradient in gradients(low_scores("cuda", 128, 192)))
        padded = gradients(inputs("cuda", 128, 1088))
        gpupolicy.apply(builtin=False)
        torch.testing.assert_close(gradients(inputs("cuda", 128, 1088)), padded, atol=1e-3, rtol=0.02)
    """)


def test_cuda_graphs_and_no_wait_for_the_gpu():
    cured(
        """
        tensors = [*low_scores("cuda", 128, 192), torch.ones(128, 192, dtype=torch.bool, device="cuda").tril(-4)]
        samples = (*(tensor.clone().requires_grad_() for tensor in tensors[:3]), tensors[3])
        right(judge(tensors, function=torch.cuda.make_graphed_callables(attend, samples)))
        torch.cuda.set_sync_debug_mode("error")
        attend(*samples).square().sum().backward()
        """,
    )


@pytest.mark.parametrize("options", ["dynamic=True", "mode='reduce-overhead'"])
def test_other_ways_to_compile(options, tmp_path):
    cured(
        f"""
        compiled = torch.compile(attend, fullgraph=True, {options})
        for keys in (256, 192, 192, 192, 320):
            mask = torch.ones(160, keys, dtype=torch.bool, device="cuda").tril(-4)
            right(judge([*low_scores("cuda", 160, keys), mask], function=compiled))
        """,
        env=own_cache(tmp_path),
    )


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("mask", ["", ", torch.rand(queries, keys, device='cuda') < 0.9"])
def test_lengths_on_both_sides_of_the_triggers(batch, mask):
    cured(
        f"""
        for queries in (1, 2, 65):
            for keys in (63, 64, 65, 128, 192, 256, 1088):
                seen = judge([*low_scores("cuda", queries, keys, {batch}){mask}])
                assert not seen[0], (queries, keys, seen)
        """,
    )


@pytest.mark.parametrize("kernels", ["flash", "efficient", "math"])
def test_a_call_can_be_sent_to_each_other_kernel(kernels, tmp_path):
    switches = ["cudnn_attention: off", "flash_attention: off", "efficient_attention: off"]
    off = ", ".join(switches[: ["flash", "efficient", "math"].index(kernels) + 1])
    rule = f"{{id: mine, during: {{call: attention, where: {{dtype: bfloat16}}}}, then: {{switches: {{{off}}}}}}}"
    source = f"""
        query, key, value = inputs("cuda", 77, 77)
        with torch.autograd.profiler.profile() as profile:
            attend(query, key, value)
        assert any("{kernels}" in event.name for event in profile.function_events)
        assert not judge([query, key[:, :2], value[:, :2]], is_causal=True, enable_gqa=True, scale=0.2)[0]
        assert not judge([query, key, value, torch.rand(2, 1, 1, 77, device="cuda") < 0.9])[0]
        assert not judge([query, key, value, random(77, 77, device="cuda")], differentiate=(0, 1, 2, 3))[0]
    """
    cured(source, "--policy", write_policy(tmp_path / "mine.yaml", rule))


def test_multihead_attention_with_the_float32_mask_that_torch_makes():
    cured(
        """
        import copy
        module = torch.nn.MultiheadAttention(64, 4, batch_first=True).cuda().half().eval()
        mask = torch.nn.Transformer.generate_square_subsequent_mask(32, device="cuda")
        x = random(2, 32, 64, device="cuda", dtype=torch.half)
        exact = copy.deepcopy(module).double()(*[x.double()] * 3, attn_mask=mask.double(), need_weights=False)[0]
        right(bugs.wrong(module(x, x, x, attn_mask=mask, need_weights=False)[0].detach(), exact.detach(), 0.02))
        """,
    )


def test_inference_mode_by_each_route(tmp_path):
    cured(
        """
        query, key, value = inputs("cuda")
        left_padded = torch.ones(128, 128, dtype=torch.bool, device="cuda").tril()
        left_padded[:, :16] = False
        sliced = random(2, 4, 128, 72, device="cuda")[..., 1:65]
        with torch.inference_mode():
            for route in (attend, torch.ops.aten.scaled_dot_product_attention, torch.compile(attend, fullgraph=True)):
                right(judge([query * 3, key, value, left_padded], differentiate=(), function=route))
                right(judge([sliced, key, value], differentiate=(), function=route))
        """,
        env=own_cache(tmp_path),
    )


def test_a_cured_call_keeps_the_layout_of_its_output():
    cured("""
        def made(batch, width, dtype, tokens_first):
            if tokens_first:
                return random(batch, 16, 2, width, device="cuda", dtype=dtype).transpose(1, 2)
            return random(batch, 2, 16, width, device="cuda", dtype=dtype)

        for dtype in (torch.bfloat16, torch.float32):
            for tokens_first in (False, True):
                x, many = made(2, 32, dtype, tokens_first), made(65544, 32, dtype, tokens_first)
                mask = random(2, 2, 16, 16, device="cuda", dtype=dtype)
                healthy, healthy_masked = attend(x, x, x).stride(), attend(x, x, x, mask).stride()
                assert attend(made(2, 40, dtype, tokens_first)[..., 1:33], x, x).stride() == healthy
                assert attend(many, many, many).stride() == healthy
                assert attend(x, x, x, scale=-1.0).stride() == healthy
                assert attend(x, x, x, mask.float()).stride() == healthy_masked
                assert attend(x, x, x, mask[..., :1]).stride() == healthy_masked
    """)


def test_a_slice_late_in_decoding():
    cured("right(bugs.misaligned_late_in_decoding())", "--workload", "safety=max")
    cured("right(bugs.misaligned_query()); right(bugs.misaligned_late_in_decoding())")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_llama_from_transformers_trains_and_decodes_as_it_does_bare(dtype):
    source = f"""
        from transformers import LlamaConfig, LlamaForCausalLM
        torch.manual_seed(0)
        sizes = dict(hidden_size=128, intermediate_size=128, num_attention_heads=2, num_key_value_heads=1)
        llama = LlamaForCausalLM(LlamaConfig(num_hidden_layers=2, vocab_size=64, **sizes)).to("cuda", torch.{dtype})
        tokens = torch.randint(3, 64, (2, 24), device="cuda")
        for mask in (None, torch.ones_like(tokens).tril(20)):
            llama(tokens, attention_mask=mask, labels=tokens).loss.backward()
            print(llama.model.layers[0].self_attn.q_proj.weight.grad.float().norm().item())
        for _ in range(100):  # Enough for the decoding to become routine.
            generated = llama.generate(tokens[:1], min_new_tokens=4, max_new_tokens=4, pad_token_id=0)
        print(*generated[0].tolist())
    """
    without, under = bare(source), cured(source)
    assert "gpupolicy:" not in under.stderr.replace("gpupolicy: cudnn-attention-empty-mask-row", "")
    expected = [float(number) for number in without.stdout.split()]
    assert [float(number) for number in under.stdout.split()] == pytest.approx(expected, rel=0.01)


def test_jax():
    cured(
        """
        from gpupolicy.checks.verify.reproducers.jax_attention import half_tile_nan_in_jax
        seen = half_tile_nan_in_jax()
        assert not seen[0], seen

        x = jax.random.normal(jax.random.key(0), (3, 2, 192, 2, 64), "bfloat16")
        bias = jax.random.normal(jax.random.key(1), (1, 2, 192, 192), "bfloat16")

        def gradients(implementation):
            def loss(x, bias):
                return (jax.nn.dot_product_attention(x, x, x, bias, implementation=implementation) * x).sum()
            plain = jax.vmap(jax.grad(lambda x: loss(x, None)))(x)
            return plain, *jax.grad(loss, (0, 1))(x[0], bias)

        for got, exact in zip(gradients("cudnn"), gradients("xla")):
            assert abs(got - exact).max() < 0.1 * abs(exact).max()
        """,
        env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        prelude="import jax",
    )


def test_the_example_of_the_readme():
    done = run(*GPUPOLICY, "apply", "--", sys.executable, ROOT / "examples/attention_nan.py")
    assert done.stdout == "0 NaNs in the query gradient\n"
    assert done.stderr == "gpupolicy: cudnn-attention-nan-hopper: pad_keys on in matching attention calls\n"


def test_a_flag_holds_in_named_products_and_convolutions(tmp_path):
    rules = [
        f"{{id: {call}, during: {{call: {call}, where: {{batch: 2}}}}, then: {{switches: {{tf32: off}}}}}}"
        for call in ("matmul", "convolution")
    ]
    source = """
        from gpupolicy.checks.verify.reproducers.precision import tf32_error
        torch.backends.cuda.matmul.allow_tf32 = True
        for function, shape, weight in ((torch.bmm, (256, 256), None), (torch.conv2d, (64, 32, 32), (64, 64, 3, 3))):
            for batch in (2, 3):
                left = torch.randn(batch, *shape, device="cuda")
                right = torch.randn(weight or left.shape, device="cuda")
                assert tf32_error(function(left, right), function(left.double(), right.double()))[0] is (batch == 3)
    """
    cured(source, "--policy", write_policy(tmp_path / "mine.yaml", *rules))
