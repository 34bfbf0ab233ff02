"""GPT-2 decoding, FP32, 16 tokens"""

from collections.abc import Iterator

import torch
from models import decode_gpt2

TARGET = 1
TOLERANCE = 1e-4
STEP_COUNT = 15


def run_steps() -> Iterator[object]:
    return decode_gpt2(torch.float32)
