"""Each remedy changes the arguments that a kernel gets, and not the result. The kernels here are the CPU's."""

import pytest

pytestmark = pytest.mark.slow

RESULTS = """
    def results(function, tensors, **options):
        leaves = [tensor.detach().requires_grad_(tensor.is_floating_point()) for tensor in tensors]
        output = function(*leaves, **options)
        wanted = [leaf for leaf in leaves if leaf.requires_grad]
        return output, torch.autograd.grad(output, wanted, torch.arange(8).to(output.dtype).expand_as(output))

    def shifted(tensor):
        return torch.cat([tensor.new_zeros(1), tensor.flatten()])[1:].view(tensor.shape)

    q, k, v = qkv(12, dtype=torch.float64)
    bias = torch.randn(2, 1, 6, 12, dtype=torch.float64)
    rows = torch.ones(6, 12, dtype=torch.bool).tril(-2)
"""


@pytest.mark.parametrize(
    ("remedy", "tensors", "options"),
    [
        ("additive_boolean_mask", "q, k, v, rows", ""),
        ("copy_misaligned", "shifted(q), k, torch.cat([v, v[..., :1]], -1)[..., :8], shifted(bias)", ""),
        ("copy_shared_keys", "q, k[:, :1].expand_as(k), v[:, :1].expand_as(v)", "is_causal=True"),
        ("widen_mask", "q, k, v, bias[..., :1]", ""),
        ("scale_queries", "q, k, v", "scale=-0.5"),
        ("scale_queries", "q, k, v", "scale=0.0"),
        ("split_call", "*(tensor[:, :, :2].repeat(16400, 1, 1, 1) for tensor in (q, k, v)), bias[:1, :, :2, :2]", ""),
        ("split_call", "q[:1].repeat(1, 16400, 1, 1), k[:1, :, :2], v[:1, :, :2]", "enable_gqa=True"),
    ],
)
def test_a_forward_remedy_keeps_outputs_and_gradients(job, remedy, tensors, options):
    done = job(
        RESULTS,
        f"""
        tensors = [{tensors}]
        before = results(attention, tensors, {options})
        guard(during("attention", "", "switches: {{{remedy}: on}}"))
        attention(q, k, v, bias)
        os.write(2, b"so far, silent\\n")
        for _ in range(2):  # The second call is served from what the first has stored.
            torch.testing.assert_close(results(attention, tensors, {options}), before)
        compiled = torch.compile(lambda *given: attention(*given, {options}), fullgraph=True, backend="aot_eager")
        torch.testing.assert_close(results(compiled, tensors), before)
        """,
    )
    assert done.stderr == f"so far, silent\ngpupolicy: rule: {remedy} on in matching attention calls\n"


def test_a_mask_too_long_for_one_call_is_split_by_queries(job):
    job(
        RESULTS,
        """
        before = results(attention, [q, k, v, bias])
        guard(during("attention", "mask_span: '>24'", "switches: {split_call: on}"))
        from gpupolicy.runtime.hook.calls import forward_remedies
        forward_remedies._MASK_PIECE = 24
        assert "aten::cat" in operators(attention, q, k, v, bias)
        torch.testing.assert_close(results(attention, [q, k, v, bias]), before)
        """,
    )


def test_a_float32_mask_keeps_its_precision(job):
    job("""
        q, k, v = qkv(12, dtype=torch.bfloat16)
        mask = torch.randn(6, 12) + 1000  # In bfloat16, these would all be much the same.
        exact = attention(q.double(), k.double(), v.double(), mask.double())
        guard(during("attention", "mask: float32", "switches: {compute_in_float32: on}"))
        assert not uses_flash(attention, q, k, v, mask)
        torch.testing.assert_close(attention(q, k, v, mask), exact.bfloat16())
    """)


def test_the_call_that_a_remedy_makes_is_under_the_rules_too(job):
    job("""
        q, k, v = qkv(12)
        guard(
            during("attention", "mask: bool", "switches: {additive_boolean_mask: on}", "a"),
            during("attention", "mask: float32", "switches: {flash_attention: off}", "b"),
        )
        for _ in range(2):
            assert not uses_flash(attention, q, k, v, torch.ones(6, 12, dtype=torch.bool))
    """)


def test_declared_fields_and_remedies_are_those_of_the_hook(job):
    job("""
        from gpupolicy.policy.calls import CALLS, REMEDIES
        from gpupolicy.runtime.hook.calls import attention_call, convolution, matmul
        from gpupolicy.runtime.hook.calls import backward_remedies, forward_remedies
        assert all(hasattr(attention_call.AttentionCall(*qkv(4)), name) for name in CALLS["attention"].fields)
        square = torch.ones(1, 1, 1)
        convolved = convolution._call({"input": square, "weight": square, "transposed": False})
        assert vars(convolved).keys() == CALLS["convolution"].fields.keys()
        assert vars(matmul._call("a", "a", {"a": square})).keys() == CALLS["matmul"].fields.keys()
        backward = {name for names in backward_remedies.BACKWARD_REMEDIES.values() for name in names}
        declared = {name for name, remedy in REMEDIES.items() if remedy.call == "attention"}
        assert declared == {*forward_remedies.FORWARD_REMEDIES, *backward, "state_lengths"}
    """)


# The backward pass as the fused kernels define it: from the forward pass's output and its rows' totals.
BACKWARD = """
    from gpupolicy.runtime.hook.calls import backward_remedies as remedies
    seen = []

    def scores(given):
        products = given["query"] @ given["key"].mT
        return products if given["attn_bias"] is None else products + given["attn_bias"]

    def differentiate(given):
        seen.append(given)
        assert (given["max_q"], given["max_k"]) == (given["query"].shape[2], given["key"].shape[2])
        weights, gradient = (scores(given) - given["logsumexp"]).exp(), given["grad_out"]
        of_scores = weights * (gradient @ given["value"].mT - (gradient * given["out"]).sum(-1, keepdim=True))
        return of_scores @ given["key"], of_scores.mT @ given["query"], weights.mT @ gradient

    def saved(queries, keys, bias=None):
        tensors = (torch.randn(1, length, 2, 8).double().transpose(1, 2) for length in (queries, keys, keys))
        given = dict(zip(("query", "key", "value"), tensors), attn_bias=bias, max_q=queries, max_k=keys)
        given.update(out=scores(given).softmax(-1) @ given["value"], logsumexp=scores(given).logsumexp(-1, True))
        return dict(given, grad_out=torch.randn_like(given["out"]), dropout_p=0.0, is_causal=False)

    def shapes_that_the_kernel_gets(remedy, given):
        exact = differentiate(given)
        seen.clear()
        torch.testing.assert_close(remedy(given, differentiate), exact)
        return [(call["max_q"], call["max_k"]) for call in seen]
"""


def test_padding_keeps_the_gradients_and_avoids_both_triggers(job):
    job(
        BACKWARD,
        """
        assert shapes_that_the_kernel_gets(remedies.pad_keys, saved(5, 192)) == [(5, 256)]
        assert shapes_that_the_kernel_gets(remedies.pad_keys, saved(1, 64)) == [(2, 128)]
        assert shapes_that_the_kernel_gets(remedies.pad_keys, saved(5, 576)) == [(5, 568), (5, 8)]
        assert shapes_that_the_kernel_gets(remedies.pad_queries, saved(1, 128)) == [(2, 128)]
        bias = torch.randn(1088).double().expand(1, 2, 5, 1088)
        assert shapes_that_the_kernel_gets(remedies.pad_keys, saved(5, 1088, bias)) == [(5, 1152)]
        assert seen[0]["attn_bias"].numel() == 1152
        given = saved(5, 192)
        assert remedies.pad_keys(given, differentiate)[1].stride() == given["key"].stride()
        assert remedies.pad_keys(saved(5, 128), differentiate) is None
        """,
    )


def test_a_gradient_is_copied_only_when_its_layout_changes(job):
    job(
        BACKWARD,
        """
        given = saved(4, 4)
        tokens_first = dict(given, grad_out=torch.randn(1, 4, 2, 8).double().transpose(1, 2))
        for _ in range(2):
            assert remedies.steady_gradient_layout(tokens_first, differentiate) is None
        for gradient in (given["grad_out"], torch.ones(()).double().expand(1, 2, 4, 8)):
            shapes_that_the_kernel_gets(remedies.steady_gradient_layout, dict(given, grad_out=gradient))
            assert seen[0]["grad_out"].stride() == tokens_first["grad_out"].stride()

        repeated = dict(saved(6, 4), grad_out=torch.randn(8).double().expand(1, 2, 6, 8))
        shapes_that_the_kernel_gets(remedies.steady_gradient_layout, repeated)
        assert seen[0]["grad_out"].is_contiguous()
        """,
    )


def test_a_saved_mask_gets_its_padding_back(job):
    job(
        BACKWARD,
        """
        shapes_that_the_kernel_gets(remedies.align_saved_mask, saved(4, 7, torch.randn(1, 2, 4, 7).double()))
        assert seen[0]["attn_bias"].stride() == (64, 32, 8, 1)
        assert remedies.align_saved_mask(saved(4, 8, torch.randn(1, 2, 4, 8).double()), differentiate) is None
        """,
    )


def test_jax_states_the_lengths_in_the_backward_pass_of_named_calls(jax_job):
    done = jax_job("""
        plan("{id: rule, during: {call: attention, where: {framework: jax, key_length: 192}},"
             " then: {switches: {state_lengths: on}, warn: odd keys}}")
        from jax._src.cudnn import fused_attention_stablehlo as cudnn
        # Without a GPU, the calls can be traced but not run.
        cudnn.check_cudnn_version = lambda: 91900
        cudnn.check_is_flash_attention = lambda *arguments, **options: None

        def attend(x):
            return (jax.nn.dot_product_attention(x, x, x, implementation="cudnn") * x).sum()

        def is_padded(function, *shape):
            return "PADDING" in str(jax.make_jaxpr(function)(jax.numpy.ones((*shape, 2, 64), "bfloat16")))

        assert not is_padded(attend, 1, 192) and not is_padded(jax.grad(attend), 1, 256)
        assert is_padded(jax.grad(attend), 1, 192) and is_padded(jax.grad(jax.jit(attend)), 1, 192)
        assert is_padded(jax.vmap(jax.grad(attend)), 3, 1, 192)
    """)
    assert done.stderr.count("gpupolicy: warning: rule: odd keys") == 1
