"""Multiplies in the parent, and then in the processes of multiprocessing and of joblib."""

import multiprocessing
from pathlib import Path

import joblib
import numpy as np


def check_product(seed):
    """Returns whether the product is correct and this process has a worker."""
    a, b = np.random.default_rng(seed).random((2, 900, 900))
    is_correct = np.allclose((a @ b) @ a[0], a @ (b @ a[0]), rtol=1e-12)
    return is_correct and Path("/proc/self/maps").read_text().count("memfd:reblas-worker") == 1


if __name__ == "__main__":
    results = [check_product(0)]
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            results += pool.map(check_product, range(4))
    results += joblib.Parallel(n_jobs=2)(joblib.delayed(check_product)(seed) for seed in range(4))
    print(sum(results), "right")
