"""What several workloads share: Hugging Face models with seeded random weights."""

from collections.abc import Iterator
from typing import Any

import numpy
import torch
import transformers


def create_model(model_class: Any) -> torch.nn.Module:
    """Returns the model's default configuration, which is its published base size, on the GPU."""
    torch.manual_seed(0)
    with torch.device("cuda"):
        return model_class(model_class.config_class())


def train_gpt2(uses_bfloat16: bool) -> Iterator[float]:
    """Yields the losses of GPT-2 (124M) on batches of 8 x 1,024 tokens that follow Zipf's law."""
    model = create_model(transformers.GPT2LMHeadModel).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    frequencies = 1 / torch.arange(1, model.config.vocab_size + 1)
    while True:
        tokens = torch.multinomial(frequencies, 8 * 1024, replacement=True).view(8, 1024).cuda()
        with torch.autocast("cuda", torch.bfloat16, enabled=uses_bfloat16):
            loss = model(tokens, labels=tokens, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        yield loss.item()


def decode_gpt2(dtype: torch.dtype) -> Iterator[numpy.ndarray]:
    """Yields the last logits of 16 decoding steps, one token each, after a prompt of 32 tokens.

    The tokens are fixed, so that a near tie in the logits cannot make two runs diverge.
    """
    model = create_model(transformers.GPT2LMHeadModel).to(dtype).eval()
    tokens = torch.randint(model.config.vocab_size, (1, 48), device="cuda")
    while True:
        with torch.inference_mode():
            output = model(tokens[:, :32], use_cache=True, logits_to_keep=1)
            for token in tokens[:, 32:].split(1, dim=1):
                output = model(token, past_key_values=output.past_key_values, use_cache=True)
        yield output.logits.float().cpu().numpy()


def classify_batch(model: torch.nn.Module, inputs: torch.Tensor) -> Iterator[numpy.ndarray]:
    """Yields the logits for `inputs`."""
    model.eval()
    while True:
        with torch.inference_mode():
            logits = model(inputs).logits
        yield logits.cpu().numpy()
