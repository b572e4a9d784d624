"""After many similar decoding calls, the front reads less of each. Only `seen_misaligned` may miss a call for that."""

import pytest

pytestmark = pytest.mark.slow

DECODING = """
    q, k, v = qkv(16, queries=1)
    COPIES = during("attention", "seen_misaligned: true", "switches: {copy_misaligned: on}", "copies")

    def shifted(tensor):
        return torch.cat([torch.zeros(1), tensor.flatten()])[1:].view_as(tensor)

    def functions_run_by(*tensors, **options):
        entered = []
        sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
        attention(*tensors, **options)
        sys.setprofile(None)
        return entered

    def decode(calls=512, **options):
        for _ in range(calls):
            attention(q, k, v, **options)

    def is_routine(**options):
        return functions_run_by(q, k, v, **options) == ["attend"]
"""


@pytest.mark.parametrize("options", [{}, {"attn_mask": None, "dropout_p": 0.0, "scale": 0.5, "enable_gqa": True}])
def test_decoding_becomes_routine_and_stays_so_while_the_keys_grow(early_job, options):
    early_job(
        DECODING,
        f"""
        options, (_, longer_keys, longer_values) = {options}, qkv(17)
        if options:
            longer_keys, longer_values = longer_keys[:, :1], longer_values[:, :1]
        bare = attention(q, longer_keys, longer_values, **options)
        guard(COPIES)
        decode(511, **options)
        assert not is_routine(**options) and is_routine(**options)
        assert torch.equal(attention(q, longer_keys, longer_values, **options), bare) and is_routine(**options)

        attention(*qkv(16))
        decode(1, **options)
        assert is_routine(**options)
        """,
    )


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ("misaligned: true", "attention(q, shifted(k), v)"),
        ("key_length: 15", "attention(q, k[:, :, :15], v[:, :, :15])"),
        ("key_heads: 1", "attention(q, k[:, :1], v[:, :1], enable_gqa=True)"),
        ("shared_keys: true", "attention(q, k[:, :1].expand_as(k), v[:, :1].expand_as(v))"),
        ("dtype: bfloat16", "attention(q.bfloat16(), k.bfloat16(), v.bfloat16())"),
        ("backward: true", "attention(q.requires_grad_(), k, v)"),
        ("batch: 1", "attention(q[:1], k[:1], v[:1])"),
        ("query_length: 2", "attention(q.repeat(1, 1, 2, 1), k, v)"),
        ("causal: true", "attention(q, k, v, is_causal=True)"),
        ("dropout: true", "attention(q, k, v, None, 0.5)"),
        ("mask: present", "attention(q, k, v, attn_mask=torch.ones(1, 16))"),
        ("positive_scale: false", "attention(query=q, key=k, value=v, scale=-1.0)"),
        ("seen_misaligned: true", "attention(*map(shifted, qkv(16)))"),
    ],
)
def test_a_named_call_is_not_taken_for_routine(early_job, where, named):
    done = early_job(
        DECODING,
        f"""
        guard(during("attention", {where!r}, "warn: named"))
        decode(600)
        os.write(2, b"so far, silent\\n")
        {named}
        """,
    )
    assert done.stderr == "so far, silent\ngpupolicy: warning: rule: named\n"


@pytest.mark.parametrize("mask", ["None", "torch.ones(6, 16)"])
@pytest.mark.parametrize("calls_before", [0, 600])
def test_a_job_that_has_had_a_misaligned_call_has_each_call_cured(early_job, mask, calls_before):
    early_job(
        DECODING,
        f"""
        guard(COPIES)
        decode({calls_before})
        attention(*map(shifted, qkv(16)), {mask})
        decode(600)
        assert "dense_copy" in functions_run_by(q, shifted(k), v)
        """,
    )


def test_a_default_device_does_not_end_the_routine(early_job):
    early_job(
        DECODING,
        """
        torch.set_default_device("cpu")
        guard(COPIES, NO_FLASH_FOR_ODD_KEYS.replace(ODD_KEYS, "query_length: 6"))
        decode()
        assert "signature" not in functions_run_by(q, k, v)
        assert not uses_flash(attention, *qkv(16))
        """,
    )


def test_a_new_plan_ends_the_routine(early_job):
    early_job(
        DECODING,
        """
        guard(COPIES)
        decode()
        guard(during("attention", "query_length: 1", "switches: {flash_attention: off}"))
        assert not uses_flash(attention, q, k, v)
        """,
    )


@pytest.mark.parametrize(
    "check",
    [
        "same(torch.compile(lambda *given: attention(*given), backend='aot_eager', fullgraph=True)(q, k, v), bare)",
        "same(torch.jit.trace(lambda *given: attention(*given), (q, k, v))(q, k, v), bare)",
        "same(torch.fx.symbolic_trace(lambda q, k, v: attention(q, k, v))(q, k, v), bare)",
        "same(attention(*(torch.nested.nested_tensor(list(each)) for each in (q, k, v))).unbind()[0], bare[0])",
        "raised((RuntimeError, IndexError), attention, q.sum(), k, v)",
        "raised(TypeError, attention, q, k, v, window=3)",
    ],
)
def test_other_ways_to_call_work_during_a_routine(early_job, check):
    early_job(
        DECODING,
        f"""
        same, bare = torch.testing.assert_close, attention(q, k, v)
        guard(COPIES)
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", torch.jit.TracerWarning)
        decode()
        assert is_routine()
        {check}
        """,
    )
