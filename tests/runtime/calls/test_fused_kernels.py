"""The guard in front of each of the GPU's fused kernels. The dispatcher and the operators are torch's own."""

import pytest

pytestmark = pytest.mark.slow

KERNELS = ("cudnn", "efficient", "flash")

# These operators have no CPU kernel, so one stands in and notes its arguments.
STAND_IN = """
    seen, library = [], torch.library.Library("aten", "IMPL")

    def with_stand_in(kernel, suffix="_backward"):
        operator = getattr(torch.ops.aten, f"_scaled_dot_product_{kernel}_attention{suffix}").default
        parameters = [each for each in operator._schema.arguments if not each.has_default_value()]
        plain_values = {"int": 4, "float": 0.0, "bool": False, "List[bool]": [True] * 4}

        def value_for(parameter):
            return plain_values.get(str(parameter.type), torch.ones(1, 2, 4, 8))

        def stand_in(*arguments, **options):
            seen.append(dict(zip((each.name for each in parameters), arguments)))
            return tuple(map(value_for, operator._schema.returns))

        def call(*first, **changes):
            given = [changes.get(each.name, value_for(each)) for each in parameters]
            operator(*first, *given[len(first) :])
            return seen[-1]

        library.impl(operator, stand_in, "CPU")
        return call

    REMEDIES = "steady_gradient_layout: on, pad_queries: on, align_saved_mask: on"
"""


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("suffix", ["", "_backward"])
def test_a_healthy_call_reaches_the_kernel_under_the_rules_flags(job, kernel, suffix):
    done = job(
        STAND_IN,
        f"""
        call, first = with_stand_in({kernel!r}, {suffix!r}), torch.ones(1, 2, 4, 8)
        torch.backends.cuda.matmul.allow_tf32 = True
        guard(during("attention", "", "switches: {{%s, tf32: off}}" % REMEDIES))
        for _ in range(2):
            assert next(iter(call(first).values())) is first
        """,
    )
    assert "off in matching attention calls" in done.stderr


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_backward_pass_without_a_gradient_reaches_the_kernel_unchanged(job, kernel):
    job(
        STAND_IN,
        f"""
        backward = with_stand_in({kernel!r})
        guard(during("attention", "", "switches: {{%s, tf32: off}}" % REMEDIES))
        assert next(iter(backward(None, query=torch.ones(1, 2, 1, 8)).values())) is None
        """,
    )


def test_autograd_can_hand_the_kernel_no_gradient(job):
    job("""
        # cuDNN's operators have no CPU kernel, so these stand in. The dispatcher and autograd are torch's own.
        seen = []

        def forward(query, key, *rest, **options):
            seed, totals = torch.zeros((), dtype=torch.long), query[..., :1].clone()
            return query.clone(), totals, None, None, query.size(2), key.size(2), seed, seed.clone(), None

        def backward(gradient, *rest, **options):
            seen.append(gradient)
            return None, None, None

        kernels = torch.library.Library("aten", "IMPL")
        kernels.impl("_scaled_dot_product_cudnn_attention", forward, "CPU")
        kernels.impl("_scaled_dot_product_cudnn_attention_backward", backward, "CPU")

        class StopsGradient(torch.autograd.Function):
            forward = staticmethod(lambda context, tensor: tensor.clone())
            backward = staticmethod(lambda context, gradient: None)

        guard(during("attention", "", "switches: {steady_gradient_layout: on, pad_queries: on}"))
        q, k, v = qkv(12, queries=1, requires_grad=True)
        output = torch.ops.aten._scaled_dot_product_cudnn_attention(q, k, v, None, True)[0]
        StopsGradient.apply(output).sum().backward()
        assert seen == [None]
    """)


def test_a_gradient_is_not_taken_for_the_healthy_ones_before_it(job):
    job(
        STAND_IN,
        """
        backward, usual = with_stand_in("cudnn"), torch.ones(1, 2, 4, 8)
        guard(during("attention", "", "switches: {%s}" % REMEDIES))
        tokens_first, misaligned = torch.ones(1, 4, 2, 8).transpose(1, 2), torch.ones(65)[1:].view_as(usual)
        for odd in (tokens_first, misaligned) * 2:
            assert backward(usual)["grad_out"] is backward(usual)["grad_out"] is usual
            copy = backward(odd)["grad_out"]
            assert (copy.stride(), copy.storage_offset()) == (usual.stride(), 0)

        # The first gradient for an output of another layout sets a layout of its own.
        assert backward(tokens_first, out=tokens_first)["grad_out"] is tokens_first
        assert backward(usual, out=tokens_first)["grad_out"].stride() == tokens_first.stride()
        """,
    )


def test_a_saved_mask_is_not_taken_for_the_healthy_ones_before_it(job):
    job(
        STAND_IN,
        """
        backward = with_stand_in("efficient")
        guard(during("attention", "", "switches: {%s}" % REMEDIES))
        padded, dense = torch.ones(1, 2, 4, 8)[..., :7], torch.ones(1, 2, 4, 7)
        for _ in range(2):
            assert backward(attn_bias=padded)["attn_bias"] is backward(attn_bias=padded)["attn_bias"] is padded
            assert backward(attn_bias=dense)["attn_bias"].stride() == padded.stride()
        """,
    )
