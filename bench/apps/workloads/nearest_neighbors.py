"""10 nearest neighbors by brute force, FP32, 1,000 queries in 1,000,000 x 768"""

from collections.abc import Iterator

import torch

TARGET = 1.8
TOLERANCE = 1e-5
STEP_COUNT = 5


def run_steps() -> Iterator[object]:
    torch.manual_seed(0)
    database, queries = (
        torch.nn.functional.normalize(torch.randn(count, 768, device="cuda"))
        for count in (1_000_000, 1_000)
    )
    while True:
        yield (queries @ database.T).topk(10).values.cpu().numpy()
