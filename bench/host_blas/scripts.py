"""scripts.py NAME: runs one NumPy, SciPy or scikit-learn workload, which knows nothing of reblas.

Without an argument, prints the names.
"""

import sys
from collections.abc import Callable

import numpy as np

make_random = np.random.default_rng(1).random


def run_product() -> None:
    a, b = make_random((2, 6000, 6000))
    for _ in range(3):
        a @ b


def run_power_iteration() -> None:
    a, block = make_random((4000, 4000)), make_random((4000, 300))
    for _ in range(40):
        block = a @ block
        block /= np.linalg.norm(block, axis=0)


def run_solve() -> None:
    np.linalg.solve(make_random((4000, 4000)), make_random((4000, 10)))


def run_eigh() -> None:
    a = make_random((2000, 2000))
    np.linalg.eigh(a @ a.T)


def run_lstsq() -> None:
    np.linalg.lstsq(make_random((6000, 800)), make_random(6000))


def run_expm() -> None:
    from scipy.linalg import expm

    expm(make_random((2000, 2000)) - 0.5)


def run_pca() -> None:
    from sklearn.decomposition import PCA

    PCA(100, svd_solver="randomized", random_state=0).fit_transform(make_random((20000, 2000)))


def run_ridge() -> None:
    from sklearn.linear_model import Ridge

    Ridge().fit(make_random((20000, 2000)), make_random(20000))


def run_gaussian_process() -> None:
    from sklearn.gaussian_process import GaussianProcessRegressor

    model = GaussianProcessRegressor(alpha=0.01, optimizer=None)
    model.fit(make_random((3000, 8)), make_random(3000))
    model.predict(make_random((3000, 8)), return_cov=True)


def run_k_means() -> None:
    from sklearn.cluster import KMeans

    KMeans(256, init="random", max_iter=10, n_init=1, random_state=0).fit(
        make_random((100000, 100))
    )


WORKLOADS: dict[str, Callable[[], None]] = {
    name.removeprefix("run_"): run for name, run in globals().items() if name.startswith("run_")
}

if len(sys.argv) > 1:
    WORKLOADS[sys.argv[1]]()
else:
    print(*WORKLOADS)
