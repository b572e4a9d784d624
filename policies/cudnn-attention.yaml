version: 1
rules:
  - id: cudnn-attention-nan-hopper
    summary: cuDNN attention returns NaN query gradients on Hopper when the keys end half way through a tile.
    links:
      - https://github.com/pytorch/pytorch/issues/196678
      - https://github.com/pytorch/pytorch/pull/196861
      - https://github.com/NVIDIA/cudnn-frontend/pull/628
      - https://github.com/pytorch/pytorch/pull/162073
      - https://github.com/pytorch/pytorch/pull/171895
    evidence: reproduced
    reproducer: half-tile-nan
    cost: at such a length, attention's backward pass takes 10% to 120% longer, and a ViT's step about 7%
    when:
      any_gpu: {capability: "9.0"}
      # torch tries cuDNN first from 2.9 on, and from 2.10 on only if cuDNN is at least 9.15.1.
      # cudnn-attention-unaligned-length covers torch 2.9 with an older cuDNN.
      package.torch: ">=2.9"
      any_of: [{torch.cuda: present}, {cuda.version: present}]
      cudnn.version: ">=9.15.1,<9.26"
    unless: {workload.phase: decode}  # Only the backward pass is wrong.
    during:
      call: attention
      # No mask is needed. The NaNs come when all the scores of a row are below about -88.
      where: {device: cuda, kernel: cudnn, backward: true, causal: false, key_length: {modulo: 128, is: 64}}
    then:
      switches: {pad_keys: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: true,
         call: {device: cuda, kernel: cudnn, backward: true, causal: false, key_length: 704}}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false,
         call: {device: cuda, kernel: cudnn, backward: true, causal: false, key_length: 768}}
      - {machine: h100-x8, set: {package.torch: 2.9.0, cudnn.version: 9.19.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.8.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.15.1}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.15.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.25.1}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.26.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0, torch.cuda: absent, cuda.version: absent}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0, workload.phase: decode}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false}

  - id: cudnn-attention-nan-hopper-jax
    summary: JAX's cuDNN attention returns the same NaN query gradients on Hopper.
    links:
      - https://github.com/pytorch/pytorch/issues/196678
      - https://github.com/NVIDIA/cudnn-frontend/pull/628
    evidence: reproduced
    reproducer: half-tile-nan-in-jax
    when:
      any_gpu: {capability: "9.0"}
      jax.cuda: present
      cudnn.version: "<9.26"
    during:
      call: attention
      where: {framework: jax, causal: false, key_length: {modulo: 128, is: 64}}
    then:
      switches: {state_lengths: on}
    examples:
      - {machine: h100-x8, set: {jax.cuda: 13, cudnn.version: 9.25.1}, matches: true,
         call: {framework: jax, causal: false, key_length: 704}}
      - {machine: h100-x8, set: {jax.cuda: 13, cudnn.version: 9.25.1}, matches: false,
         call: {framework: jax, causal: true, key_length: 704}}
      - {machine: h100-x8, set: {jax.cuda: 13, cudnn.version: 9.26.0}, matches: false}
      - {machine: h100-x8, set: {jax.cuda: absent, cudnn.version: 9.19.0}, matches: false}
      - {machine: a100-x8, set: {jax.cuda: 13, cudnn.version: 9.19.0}, matches: false}
      - {machine: b200-x8, set: {jax.cuda: 13, cudnn.version: 9.19.0}, matches: false}

  - id: cudnn-attention-one-query-nan
    summary: cuDNN attention returns NaN key and value gradients on Hopper for one query of one sample.
    links:
      - https://github.com/NVIDIA/cudnn-frontend/issues/1072
    evidence: reproduced
    reproducer: one-query-nan
    when:
      any_gpu: {capability: "9.0"}
      # It is reported on cuDNN 9.26 too, and no fix is known.
      package.torch: ">=2.9"
      torch.cuda: present
    during:
      call: attention
      where:
        device: cuda
        kernel: cudnn
        backward: true
        causal: false
        batch: 1
        query_length: 1
        key_length: {modulo: 128, is: 0}
    then:
      switches: {pad_queries: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, backward: true, causal: false, batch: 1, query_length: 1, key_length: 256}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: cudnn, backward: true, causal: false, batch: 2, query_length: 1, key_length: 256}}
      - {machine: h100-x8, set: {package.torch: 2.9.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.8.0}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: cudnn-attention-gradient-layout
    summary: torch reuses cuDNN's backward plan for a gradient with other strides, so the gradients are wrong.
    links:
      - https://github.com/pytorch/pytorch/pull/191576
    evidence: reproduced
    reproducer: gradient-layout
    cost: a copy of each gradient that is misaligned, or laid out unlike the first of its shape
    when:
      any_gpu: {capability: ">=8.0"}
      package.torch: ">=2.6,<2.14"  # From 2.14, the gradient is part of the plan's key.
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: cudnn, backward: true}
    then:
      switches: {steady_gradient_layout: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, backward: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: flash, backward: true}}
      - {machine: h100-x8, set: {package.torch: 2.6.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.5.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0}, matches: true}
      - {machine: t4-x1, set: {package.torch: 2.11.0}, matches: false}

  - id: cudnn-attention-empty-mask-row
    summary: With cuDNN attention, a query whose boolean mask hides every key attends to all of them.
    links:
      - https://github.com/pytorch/pytorch/pull/140837
    evidence: reproduced
    reproducer: empty-mask-row
    when:
      # torch tries cuDNN first on these.
      any_gpu: {capability: ">=9.0,<11.0"}
      package.torch: ">=2.9,<2.13"  # 2.13 masks with minus infinity. Whether 2.12 does is not known.
      torch.cuda: present
      # torch avoided minus infinity because an older cuDNN mishandled it. 9.19 is the oldest that is known not to.
      cudnn.version: ">=9.19"
    during:
      call: attention
      # Asking for the kernel would slow each call, and the others get this very mask anyway.
      where: {device: cuda, dtype: [float16, bfloat16], mask: bool}
    then:
      switches: {additive_boolean_mask: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: true,
         call: {device: cuda, dtype: bfloat16, mask: bool}}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false,
         call: {device: cuda, dtype: bfloat16, mask: bfloat16}}
      - {machine: h100-x8, set: {package.torch: 2.9.0, cudnn.version: 9.19.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.8.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.12.0, cudnn.version: 9.19.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.13.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.18.1}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: true}
      - {machine: rtx4090-x2, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0, gpu.capability: "11.0"}, matches: false}

  - id: attention-float32-mask
    summary: cuDNN attention reads a float32 mask as 16-bit numbers, and the efficient kernel rejects one.
    links:
      - https://github.com/pytorch/pytorch/pull/191612
    evidence: reproduced
    reproducer: float32-mask
    symptoms:
      - "invalid dtype for bias - should match query's dtype"
    cost: such a call runs in float32; give the mask the query's type to avoid that
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.14"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, dtype: [float16, bfloat16], mask: float32, kernel: [cudnn, efficient]}
    then:
      switches: {compute_in_float32: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, dtype: bfloat16, mask: float32, kernel: cudnn}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, dtype: float32, mask: float32, kernel: efficient}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: cudnn-attention-decode-blackwell
    summary: cuDNN attention silently corrupts token-by-token generation on data-centre Blackwell.
    links:
      - https://github.com/pytorch/pytorch/issues/193893
      - https://github.com/pytorch/pytorch/pull/194927
    evidence: source
    when:
      # Of the affected GPUs (10.x and 11.x), torch tries cuDNN first only on 10.x.
      any_gpu: {capability: ">=10.0,<11.0"}
      workload.phase: decode
      package.torch: ">=2.9,<2.14"  # Release 2.14 has its own guard.
      any_of: [{torch.cuda: present}, {cuda.version: present}]
      # torch's own guard exempts 9.24.1 and ends after 9.25.0.
      cudnn.version: [">=9.19,<9.24.1", "9.25.0"]
    then:
      switches: {cudnn_attention: off}
    examples:
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.19.0}, matches: true, expect: {switches: {cudnn_attention: off}}}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.18.1}, matches: false}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.24.0}, matches: true}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.24.1}, matches: false}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.25.0}, matches: true}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.25.1}, matches: false}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.9.0, torch.cuda: "13.0",
         cudnn.version: 9.19.0}, matches: true}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.8.0, torch.cuda: "12.8",
         cudnn.version: 9.19.0}, matches: false}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.13.0, torch.cuda: "13.0",
         cudnn.version: 9.20.0}, matches: true}
      - {machine: b200-x8, set: {workload.phase: decode, package.torch: 2.14.0, torch.cuda: "13.0",
         cudnn.version: 9.24.0}, matches: false}
      - {machine: b200-x8, set: {workload.phase: absent, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.19.0}, matches: false}
      - {machine: h100-x8, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.19.0}, matches: false}
      - {machine: rtx5090-x1, set: {workload.phase: decode, package.torch: 2.11.0, torch.cuda: "13.0",
         cudnn.version: 9.19.0}, matches: false}

  - id: cudnn-attention-undeclared-decode-blackwell
    summary: The same corruption, in a job that generates tokens without having declared it.
    links:
      - https://github.com/pytorch/pytorch/issues/193893
      - https://github.com/pytorch/pytorch/pull/194927
    evidence: source
    when:
      any_gpu: {capability: ">=10.0,<11.0"}
      package.torch: ">=2.9,<2.14"
      any_of: [{torch.cuda: present}, {cuda.version: present}]
      cudnn.version: [">=9.19,<9.24.1", "9.25.0"]
    unless: {workload.phase: decode}
    during:
      call: attention
      where: {device: cuda, kernel: cudnn, query_length: 1}
    then:
      switches: {cudnn_attention: off}
    examples:
      - {machine: b200-x8, set: {package.torch: 2.13.0, cudnn.version: 9.19.0}, matches: true,
         call: {device: cuda, kernel: cudnn, query_length: 1}}
      - {machine: b200-x8, set: {package.torch: 2.13.0, cudnn.version: 9.19.0}, matches: false,
         call: {device: cuda, kernel: cudnn, query_length: 2}}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.18.1}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.24.0}, matches: true}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.24.1}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.25.0}, matches: true}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.25.1}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.9.0, cudnn.version: 9.19.0}, matches: true}
      - {machine: b200-x8, set: {package.torch: 2.8.0, cudnn.version: 9.19.0}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.14.0, cudnn.version: 9.24.0}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0, workload.phase: decode}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0, gpu.capability: "11.0"}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0, cudnn.version: 9.19.0}, matches: false}

  - id: cudnn-attention-unaligned-length
    summary: The backward pass of cuDNN attention accesses invalid memory when the length is no multiple of 128.
    links:
      - https://github.com/pytorch/pytorch/pull/171627
      - https://github.com/pytorch/pytorch/pull/171895
      - https://github.com/pytorch/pytorch/issues/165801
      - https://github.com/pytorch/pytorch/blob/001f694aef6f922b4fdf6d27d59162d27bf3df58/aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
    evidence: source
    when:
      any_gpu: {capability: ["9.0", "10.0"]}
      # torch 2.10 guards itself. Release 2.9 tries cuDNN first if it was compiled against cuDNN 9.9 or newer,
      # which holds for its CUDA 13 wheels; its CUDA 12.8 wheels were compiled against 9.8.
      package.torch: "2.9"
      torch.cuda: ">=13.0"
      cudnn.version: "<9.15.1"
    unless: {workload.phase: decode}
    during:
      call: attention
      where:
        device: cuda
        kernel: cudnn
        backward: true
        # One source blames the queries' length, and another the keys'.
        any_of: [{query_length: {modulo: 128, is: "!=0"}}, {key_length: {modulo: 128, is: "!=0"}}]
    then:
      switches: {cudnn_attention: off}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.9.0, torch.cuda: "13.0", cudnn.version: 9.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.9.0, torch.cuda: "13.0", cudnn.version: 9.13.0},
         call: {device: cuda, kernel: cudnn, backward: true, query_length: 256, key_length: 256}, matches: false}
      - {machine: b200-x8, set: {package.torch: 2.9.1, torch.cuda: "13.0", cudnn.version: 9.15.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.9.0, torch.cuda: "13.0", cudnn.version: 9.15.1}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.8.0, torch.cuda: "13.0", cudnn.version: 9.13.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.10.0, torch.cuda: "13.0", cudnn.version: 9.13.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.9.0, torch.cuda: "12.8", cudnn.version: 9.10.2}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.9.0, torch.cuda: "13.0", cudnn.version: 9.13.0,
         workload.phase: decode}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.9.0, torch.cuda: "13.0", cudnn.version: 9.13.0}, matches: false}

  - id: cudnn-attention-torch-2-5-0
    summary: torch 2.5.0 picks cuDNN attention by default, which gives NaN gradients; 2.5.1 picks it last.
    links:
      - https://github.com/huggingface/diffusers/issues/9768
      - https://github.com/pytorch/pytorch/pull/125343
      - https://github.com/pytorch/pytorch/issues/138529
    evidence: report
    symptoms: [No execution plans support the graph]
    when:
      # cuDNN is first choice on Hopper, and second on the other GPUs from Ampere on.
      any_gpu: {capability: ">=8.0"}
      package.torch: "2.5.0"
      any_of: [{torch.cuda: present}, {cuda.version: present}]
    then:
      # For the whole job, as in 2.5.1: its several faults have no one trigger.
      switches: {cudnn_attention: off}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.5.0, torch.cuda: "12.4"}, matches: true,
         expect: {switches: {cudnn_attention: off}}}
      - {machine: a100-x8, set: {package.torch: 2.5.0, torch.cuda: "12.4"}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.4.1, torch.cuda: "12.4"}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.5.1, torch.cuda: "12.4"}, matches: false}
      - {machine: t4-x1, set: {package.torch: 2.5.0, torch.cuda: "12.4"}, matches: false}
