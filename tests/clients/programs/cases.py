"""Shared by the clients: seeded random inputs, and a record of results and reference results.

Run as a script on the records of a run with reblas and a baseline run without it, this module
prints every case in which they differ from each other or from the reference.
"""

import math
import pickle
import sys
import time

import numpy

generator = numpy.random.default_rng(1)
LAPACK_THRESHOLD = 30


def to_double(array):
    array = numpy.asarray(array)
    return array.astype("D" if array.dtype.kind == "c" else "d")


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def _generate(sample, dtype):
    return (sample() + 1j * sample() if numpy.dtype(dtype).kind == "c" else sample()).astype(dtype)


def random_integers(dtype, *shape):
    """Returns values in {-1, 0, 1}, whose dot products are exact in any order and any type."""
    return _generate(lambda: generator.integers(-1, 2, shape), dtype)


def random_uniform(dtype, *shape):
    return _generate(lambda: generator.uniform(-1, 1, shape), dtype)


def random_well_conditioned(dtype, *shape):
    """Returns a well-conditioned matrix whose triangular parts are also well conditioned.

    With its rows reversed, the matrix requires pivoting.
    """
    order = shape[-1]
    return (random_uniform(dtype, *shape) / math.sqrt(order) + 3 * numpy.eye(order)).astype(dtype)


def random_positive_definite(dtype, *shape):
    a = random_well_conditioned(dtype, *shape)
    return (a + adjoint(a)) / 2


def get_lapack_tolerance(dtype, order):
    return LAPACK_THRESHOLD * order * float(numpy.finfo(dtype).eps)


class Record:
    def __init__(self, upload, download):
        self.upload, self.download = upload, download
        self.cases, self.start = [], time.perf_counter()

    def add(self, name, compute, reference, *inputs, tolerance=0):
        """`reference` gets double-precision inputs. `tolerance` is relative to max(|expected|)."""
        expected = to_double(reference(*map(to_double, inputs)))
        try:
            actual = to_double(self.download(compute(*map(self.upload, inputs))))
        except Exception as error:
            actual = repr(error)[:300]
        types = " ".join(f"{x.dtype}{list(x.shape)}" for x in inputs)
        self.cases.append((f"{name} of {types}", actual, expected, tolerance))

    def save(self, path):
        with open(path, "wb") as file:
            pickle.dump((self.cases, time.perf_counter() - self.start), file)


def describe_mismatch(actual, expected, tolerance):
    if isinstance(actual, str) or isinstance(expected, str):
        return actual if isinstance(actual, str) else "the baseline run raised an exception"
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, expected {expected.shape}"
    error, max_error = abs(actual - expected).max(), tolerance * abs(expected).max()
    return None if error <= max_error else f"error {error:.3g}, expected <= {max_error:.3g}"


def compare_records(title, *paths):
    """Returns the failure count. `paths` are the reblas record and an optional baseline record."""
    runs = []
    for path in paths:
        with open(path, "rb") as file:
            runs.append(pickle.load(file))
    records, seconds = zip(*runs, strict=True)
    failure_count = 0
    for (name, actual, expected, tolerance), *others in zip(*records, strict=True):
        mismatches = {"reblas": describe_mismatch(actual, expected, tolerance)}
        for _, baseline, _, _ in others:
            mismatches["baseline"] = describe_mismatch(baseline, expected, tolerance)
            mismatches["reblas against baseline"] = describe_mismatch(actual, baseline, tolerance)
        if any(mismatches.values()):
            failure_count += 1
            print("FAILED", name, {run: text for run, text in mismatches.items() if text})
    times = ", ".join(map("{:.1f} s {}".format, seconds, ("reblas", "baseline")))
    print(f"{title}: {len(records[0])} cases, {failure_count} wrong; {times}")
    return failure_count if records[0] else 1


if __name__ == "__main__":
    sys.exit(compare_records(*sys.argv[1:]) > 0)
