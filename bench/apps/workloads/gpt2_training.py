"""GPT-2 training, FP32, 8 x 1,024 tokens"""

from collections.abc import Iterator

from models import train_gpt2

TARGET = 1.6
TOLERANCE = 1e-4
STEP_COUNT = 18


def run_steps() -> Iterator[object]:
    return train_gpt2(uses_bfloat16=False)
