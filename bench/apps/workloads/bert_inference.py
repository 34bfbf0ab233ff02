"""BERT-base inference, FP32, 32 x 384 tokens"""

from collections.abc import Iterator

import torch
import transformers
from models import classify_batch, create_model

TARGET = 1.6
TOLERANCE = 1e-4
STEP_COUNT = 5


def run_steps() -> Iterator[object]:
    model = create_model(transformers.BertForSequenceClassification)
    return classify_batch(model, torch.randint(model.config.vocab_size, (32, 384), device="cuda"))
