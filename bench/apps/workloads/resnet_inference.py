"""ResNet-50 inference, FP32, 64 images"""

from collections.abc import Iterator

import torch
import transformers
from models import classify_batch, create_model

TARGET = 1
TOLERANCE = 1e-4
STEP_COUNT = 9


def run_steps() -> Iterator[object]:
    model = create_model(transformers.ResNetForImageClassification)
    return classify_batch(model, torch.randn(64, 3, 224, 224, device="cuda"))
