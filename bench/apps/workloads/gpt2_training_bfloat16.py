"""GPT-2 training, bfloat16, vocabulary of 50,257, 8 x 1,024 tokens"""

from collections.abc import Iterator

from models import train_gpt2

TARGET = 1.25
TOLERANCE = 2e-3
STEP_COUNT = 10


def run_steps() -> Iterator[object]:
    return train_gpt2(uses_bfloat16=True)
