"""GPT-2 decoding, bfloat16, 16 tokens"""

from collections.abc import Iterator

import torch
from models import decode_gpt2

TARGET = 1
TOLERANCE = 3e-2
STEP_COUNT = 15


def run_steps() -> Iterator[object]:
    return decode_gpt2(torch.bfloat16)
