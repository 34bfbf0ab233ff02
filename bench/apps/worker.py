"""worker.py DESCRIPTOR: runs the steps that compare.py requests on that connection."""

import gc
import importlib
import sys
import time
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection


class Runner:
    """Has one method for each request."""

    steps: Iterator[object] = iter(())

    def load_workload(self, name: str) -> tuple[str, float, float, int]:
        self.steps = iter(())
        gc.collect()
        workload = importlib.import_module(f"workloads.{name}")
        self.steps = workload.run_steps()
        return (
            str(workload.__doc__).strip(),
            workload.TARGET,
            workload.TOLERANCE,
            workload.STEP_COUNT,
        )

    def run_step(self) -> tuple[float, object]:
        start = time.perf_counter()
        result = next(self.steps)
        return time.perf_counter() - start, result


def serve_requests(connection: Connection) -> None:
    runner = Runner()
    while True:
        try:
            method, *arguments = connection.recv()
        except EOFError:
            return
        try:
            reply = getattr(runner, method)(*arguments)
        except ModuleNotFoundError as error:
            reply = error
        except Exception:
            reply = RuntimeError(traceback.format_exc())
        connection.send(reply)


if __name__ == "__main__":
    serve_requests(Connection(int(sys.argv[1])))
