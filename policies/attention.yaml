version: 1
rules:
  - id: attention-batch-over-65535
    summary: The cuDNN and flash attention kernels cannot be launched for more than 65,535 samples.
    links:
      - https://github.com/pytorch/pytorch/issues/146704
      - https://github.com/pytorch/pytorch/pull/154029
    evidence: reproduced
    reproducer: huge-batch
    symptoms:
      - "Expected mha_graph.execute(*).is_good() to be true"
      - "CUDA error: invalid configuration argument"
    when:
      any_gpu: {capability: ">=8.0"}
      # Later releases keep such a call from cuDNN, but give it to flash.
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, flash], batch: ">65535"}
    then:
      switches: {split_call: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, batch: 65536}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: cudnn, batch: 65535}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0}, matches: true}
      - {machine: t4-x1, set: {package.torch: 2.11.0}, matches: false}

  - id: attention-heads-over-65535
    summary: No fused attention kernel can be launched for more than 65,535 heads.
    links:
      - https://github.com/pytorch/pytorch/issues/142228
    evidence: reproduced
    reproducer: many-heads
    symptoms:
      - "CUDA error: invalid configuration argument"
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, flash, efficient], heads: ">65535"}
    then:
      switches: {split_call: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, heads: 65536}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, heads: 65535}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: attention-misaligned-input
    summary: On a query, key or value that is not aligned to 16 bytes, cuDNN is silently wrong and the other kernels crash.
    links:
      - https://github.com/pytorch/pytorch/pull/184258
      - https://github.com/pytorch/pytorch/blob/001f694aef6f922b4fdf6d27d59162d27bf3df58/aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
    evidence: reproduced
    reproducer: misaligned-query
    symptoms:
      - "CUDA error: misaligned address"
    when:
      any_gpu: {vendor: nvidia}
      # Later releases check the alignment for the efficient kernel alone.
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, flash, efficient], seen_misaligned: true}
    then:
      switches: {copy_misaligned: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, seen_misaligned: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: cudnn, seen_misaligned: false}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  # The rule above stops looking after 512 one-query calls of one shape, in a job that never had a misaligned call.
  - id: attention-misaligned-late-in-decoding
    summary: Attention is wrong or crashes on a misaligned tensor that first appears after hundreds of decoding calls.
    links:
      - https://github.com/pytorch/pytorch/issues/183484
    evidence: reproduced
    reproducer: misaligned-late-in-decoding
    cost: 3% in eager decoding, on an H200
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4"
      torch.cuda: present
      workload.safety: max
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, flash, efficient], query_length: 1, misaligned: true}
    then:
      switches: {copy_misaligned: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0, workload.safety: max}, matches: true,
         call: {device: cuda, kernel: cudnn, query_length: 1, misaligned: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0, workload.safety: max}, matches: false,
         call: {device: cuda, kernel: cudnn, query_length: 2, misaligned: true}}
      - {machine: h100-x8, set: {package.torch: 2.4.0, workload.safety: max}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0, workload.safety: max}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: attention-misaligned-mask
    summary: cuDNN and the efficient kernel crash on a slice of a mask that is not aligned to 16 bytes.
    links:
      - https://github.com/pytorch/pytorch/blob/001f694aef6f922b4fdf6d27d59162d27bf3df58/aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
    evidence: reproduced
    reproducer: misaligned-mask
    symptoms:
      - "CUDA error: misaligned address"
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, efficient], mask_misaligned: true}
    then:
      switches: {copy_misaligned: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, mask_misaligned: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: math, mask_misaligned: true}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: attention-one-column-mask
    summary: cuDNN and the efficient kernel fail on a mask that is broadcast along the keys.
    links:
      - https://github.com/pytorch/pytorch/blob/001f694aef6f922b4fdf6d27d59162d27bf3df58/aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
    evidence: reproduced
    reproducer: one-column-mask
    symptoms:
      - "bias): last dimension must be contiguous"
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, efficient], mask_one_column: true}
    then:
      switches: {widen_mask: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: cudnn, mask_one_column: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: cudnn, mask_one_column: false}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: attention-scale-not-positive
    summary: cuDNN and flash attention return NaN when the scale is negative or zero.
    links:
      - https://github.com/pytorch/pytorch/blob/001f694aef6f922b4fdf6d27d59162d27bf3df58/aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
    evidence: reproduced
    reproducer: negative-scale
    when:
      any_gpu: {capability: ">=8.0"}
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: [cudnn, flash], positive_scale: false}
    then:
      switches: {scale_queries: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: flash, positive_scale: false}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: flash, positive_scale: true}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0}, matches: true}
      - {machine: t4-x1, set: {package.torch: 2.11.0}, matches: false}

  - id: efficient-attention-shared-keys-mask
    summary: With one expanded head of keys, the efficient kernel gives the last query the first query's mask.
    links:
      - https://github.com/pytorch/pytorch/issues/191937
      - https://github.com/pytorch/pytorch/pull/192138
    evidence: reproduced
    reproducer: shared-keys-mask
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.14"
      torch.cuda: present
    during:
      call: attention
      where:
        device: cuda
        kernel: efficient
        backward: false
        shared_keys: true
        mask: present
        query_length: {modulo: 32, is: 1}
        any_of: [{query_length: ">1"}]  # A mapping can name a field only once.
    then:
      switches: {copy_shared_keys: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, backward: false, shared_keys: true, mask: bool, query_length: 65}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, backward: false, shared_keys: true, mask: bool, query_length: 1}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: efficient-attention-shared-keys-causal
    summary: With one expanded head of keys, the efficient kernel lets the last causal query see later keys.
    links:
      - https://github.com/pytorch/pytorch/pull/192138
    evidence: reproduced
    reproducer: shared-keys-causal
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.14"
      torch.cuda: present
    during:
      call: attention
      where:
        device: cuda
        kernel: efficient
        backward: false
        shared_keys: true
        causal: true
        query_length: {modulo: 32, is: 1}
    then:
      switches: {copy_shared_keys: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, backward: false, shared_keys: true, causal: true, query_length: 65}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, backward: false, shared_keys: true, causal: true, query_length: 66}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: efficient-attention-offloaded-mask
    summary: Offloading drops the padding of a mask's rows, and the efficient kernel's backward pass raises.
    links:
      - https://github.com/pytorch/pytorch/pull/188246
    evidence: reproduced
    reproducer: offloaded-mask
    symptoms:
      - "attn_bias is not correctly aligned"
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.14"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: efficient, backward: true, mask: present}
    then:
      switches: {align_saved_mask: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, backward: true, mask: float32}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, backward: true, mask: absent}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: efficient-attention-only-mask-gradient
    summary: The efficient kernel fails in the backward pass when only the mask needs a gradient.
    links:
      - https://github.com/pytorch/pytorch/issues/148476
      - https://github.com/pytorch/pytorch/pull/188302
    evidence: reproduced
    reproducer: only-mask-gradient
    symptoms:
      - "LSE is not correctly aligned"
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.14"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: efficient, backward: true, only_mask_gradient: true}
    then:
      switches: {efficient_attention: off}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, backward: true, only_mask_gradient: true}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, backward: true, only_mask_gradient: false}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.14.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: efficient-attention-huge-mask
    summary: In a mask of 2**32 elements or more, the efficient kernel gives late queries the masks of early ones.
    links:
      - https://github.com/pytorch/pytorch/issues/162588
    evidence: reproduced
    reproducer: huge-mask
    when:
      any_gpu: {vendor: nvidia}
      package.torch: ">=2.4,<2.13"
      torch.cuda: present
    during:
      call: attention
      # A little under 2**32, since torch pads the rows.
      where: {device: cuda, kernel: efficient, causal: false, mask_span: ">=4290000000"}
    then:
      switches: {split_call: on}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: efficient, causal: false, mask_span: 4294967296}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: efficient, causal: false, mask_span: 4200000000}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: h100-x8, set: {package.torch: 2.12.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.13.0}, matches: false}
      - {machine: mi300x-x8, set: {package.torch: 2.11.0}, matches: false}

  - id: flash-attention-backward-overflow
    summary: The flash kernel's backward pass overflows a 32-bit index on a large query, and crashes.
    links:
      - https://github.com/PriorLabs/TabPFN/pull/1184
    evidence: reproduced
    reproducer: flash-overflow
    # No symptom: "an illegal memory access" has too many other causes.
    when:
      any_gpu: {capability: ">=8.0"}
      package.torch: ">=2.4"
      torch.cuda: present
    during:
      call: attention
      where: {device: cuda, kernel: flash, backward: true, padded_elements: ">2147483648"}
    then:
      switches: {flash_attention: off}
    examples:
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: true,
         call: {device: cuda, kernel: flash, backward: true, padded_elements: 2147487744}}
      - {machine: h100-x8, set: {package.torch: 2.11.0}, matches: false,
         call: {device: cuda, kernel: flash, backward: true, padded_elements: 2147483648}}
      - {machine: h100-x8, set: {package.torch: 2.4.0}, matches: true}
      - {machine: h100-x8, set: {package.torch: 2.3.0}, matches: false}
      - {machine: a100-x8, set: {package.torch: 2.11.0}, matches: true}
      - {machine: t4-x1, set: {package.torch: 2.11.0}, matches: false}
