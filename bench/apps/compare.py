"""Runs each workload alone and under `reblas run`, and compares the times and the results.

A workload is one script in workloads/, which does not refer to reblas. It defines:

    its docstring    the title in the table
    TARGET           the expected speed-up; 1 for a control, which must not be slower
    TOLERANCE        the largest relative difference of a step's results, in the Frobenius norm
    STEP_COUNT       the number of timed steps, which follow WARM_UP_STEP_COUNT others
    run_steps()      a generator that yields each step's result, as a number or a NumPy array

A workload that yields numbers, such as losses, has them printed. All workloads share two
processes, since imports take longer than the steps. The exit status is 1 if results differ or a
workload fails.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy

DIRECTORY = Path(__file__).resolve().parent
WARM_UP_STEP_COUNT = 2
NOT_SLOWER_RATIO = 0.95


class Worker:
    """A process of worker.py."""

    def __init__(self, launcher: Sequence[str]) -> None:
        self.connection, child = multiprocessing.Pipe()
        command = [*launcher, sys.executable, str(DIRECTORY / "worker.py"), str(child.fileno())]
        # Python's speed depends on the hash seed, which would otherwise differ between workers.
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        self.process = subprocess.Popen(command, pass_fds=[child.fileno()], env=environment)
        child.close()

    def close(self) -> None:
        self.connection.close()
        self.process.wait()


def request_concurrently(workers: Sequence[Worker], *request: str) -> list[Any]:
    for worker in workers:
        worker.connection.send(request)
    replies = [worker.connection.recv() for worker in workers]
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
    return replies


@dataclass
class Measurement:
    title: str
    target: float
    tolerance: float
    milliseconds: list[float]  # the median step: alone, and under reblas
    results: list[tuple[Any, ...]]  # of each step: alone, and under reblas

    @property
    def difference(self) -> float:
        norm = numpy.linalg.norm
        differences = [norm(actual - alone) / norm(alone) for alone, actual in self.results]
        return float(numpy.max(differences))

    @property
    def results_match(self) -> bool:
        return self.difference <= self.tolerance


def measure_workload(workers: Sequence[Worker], name: str) -> Measurement:
    """Alternates the timed steps between the workers, so that both see the same GPU clocks."""
    (title, target, tolerance, step_count), _ = request_concurrently(workers, "load_workload", name)
    steps = [request_concurrently(workers, "run_step") for _ in range(WARM_UP_STEP_COUNT)]
    for _ in range(step_count):
        steps.append([request_concurrently([worker], "run_step")[0] for worker in workers])
    milliseconds = [
        1e3 * statistics.median(seconds for seconds, _ in worker_steps)
        for worker_steps in zip(*steps[WARM_UP_STEP_COUNT:], strict=True)
    ]
    results = [tuple(result for _, result in step) for step in steps]
    return Measurement(title, target, tolerance, milliseconds, results)


def print_curve(measurement: Measurement) -> None:
    print(f"\n{measurement.title}\n{'step':>4} {'alone':>12} {'reblas':>12}")
    for index, (alone, actual) in enumerate(measurement.results, 1):
        print(f"{index:4} {alone:12.6f} {actual:12.6f}")


def print_table(measurements: Sequence[Measurement]) -> None:
    print("\n| workload | alone, ms | reblas, ms | speed-up | target | difference of results |")
    print("|---|---|---|---|---|---|")
    for row in sorted(measurements, key=lambda row: -row.target):
        alone, actual = row.milliseconds
        is_control = row.target == 1
        is_met = alone / actual >= (NOT_SLOWER_RATIO if is_control else row.target)
        target = ("not slower" if is_control else f"{row.target}x") + ("" if is_met else ", missed")
        mismatch = "" if row.results_match else f", EXCEEDS {row.tolerance:.0e}"
        print(
            f"| {row.title} | {alone:.1f} | {actual:.1f} | {alone / actual:.2f}x | {target} "
            f"| {row.difference:.1e}{mismatch} |"
        )


def main() -> int:
    all_names = sorted(path.stem for path in DIRECTORY.glob("workloads/*.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reblas", help="the path of the reblas command")
    parser.add_argument("names", nargs="*", metavar="workload", help=", ".join(all_names))
    arguments = parser.parse_args()
    if unknown_names := set(arguments.names) - set(all_names):
        parser.error(f"workload = {min(unknown_names)}, expected one of {', '.join(all_names)}")

    workers = [Worker([]), Worker([arguments.reblas, "run"])]
    measurements, has_failed = [], False
    for name in arguments.names or all_names:
        print(f"Running {name}", file=sys.stderr)
        try:
            measurements.append(measure_workload(workers, name))
        except ModuleNotFoundError as error:
            print(f"Skipped {name}: {error}", file=sys.stderr)
        except RuntimeError as error:
            print(f"FAILED {name}: {error}", file=sys.stderr)
            has_failed = True
        except (EOFError, ConnectionError):
            print(f"FAILED {name}: a worker process terminated", file=sys.stderr)
            has_failed = True
            break
    for measurement in measurements:
        if numpy.ndim(measurement.results[0][0]) == 0:
            print_curve(measurement)
    print_table(measurements)
    sys.stdout.flush()
    for worker in workers:
        worker.close()
    return has_failed or not all(measurement.results_match for measurement in measurements)


if __name__ == "__main__":
    sys.exit(main())
