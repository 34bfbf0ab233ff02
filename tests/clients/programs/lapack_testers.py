"""Runs LAPACK's testers on the reference LAPACK and BLAS, without and with `reblas run`.

Arguments: BUILD_DIRECTORY ROUTE. The default inputs make millions of level-3 calls, so the inputs
here keep every linear-equation path but use fewer sizes and block sizes.
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

build, route = Path(sys.argv[1]).resolve(), sys.argv[2]
lapack = build / "tests/lapack"
# On a shared GPU, each small call would wait for its process's time slice.
THREAD_COUNT = os.cpu_count() if route == "cpu" else 1


def format_list(*values):
    return [str(len(values)), " ".join(map(str, values))]


def edit_default_input(name, changes):
    """Returns the default input file `name`. `changes` maps line numbers to replacement lines."""
    lines = (lapack / f"{name}.in").read_text().splitlines()
    for number, replacements in changes.items():
        lines[number - 1 : number - 1 + len(replacements)] = replacements
    return "\n".join(lines) + "\n"


def make_linear_input(precision):
    sizes = format_list(3, 37)
    text = edit_default_input(
        f"{precision}test", {2: [*sizes, *sizes, *format_list(3), *format_list(8), "1"]}
    )
    # These paths make the most calls, so they test only two matrix types: random, near overflow.
    for paths, types in ("GE", "4 11"), ("PO", "2 9"), ("[SH][A2]", "2 10"), ("LS", "1 3"):
        text = re.sub(
            f"^({precision.upper()}{paths}) .*", rf"\1 2\n{types}", text, flags=re.MULTILINE
        )
    return text


def generate_jobs():
    for precision in "zcds":
        yield f"xlintst{precision}", f"{precision}test", make_linear_input(precision)
    for precision in "zcds":
        yield (
            f"xlintstrf{precision}",
            f"{precision}test_rfp",
            edit_default_input(f"{precision}test_rfp", {2: [*format_list(5, 36), *format_list(2)]}),
        )
        for name, changes in {
            "nep": {2: [*format_list(3, 10), *format_list(3), "2", "0", "12", "3", "5", "2", "1"]},
            "sep": {2: [*format_list(12), *format_list(3), "2", "0"]},
            "svd": {
                2: ["2", "3 12", "2 9", *format_list(3), "2", "0", "2"],
                15: ["SVD 6", "3 8 9 12 13 16"],
            },
            f"{precision}sg": {
                2: [*format_list(7), *format_list(3), "2", "1"],
                13: [f"{precision.upper()}SG 4", "8 9 13 21"],
            },
            f"{precision}gg": {2: format_list(3, 16)},
            "csd": {},
            "gqr": {},
        }.items():
            yield f"xeigtst{precision}", name, edit_default_input(name, changes)
    for pair in "ds", "zc":
        yield (
            f"xlintst{pair}",
            f"{pair}test",
            edit_default_input(f"{pair}test", {2: [*format_list(45), *format_list(2)]}),
        )


def run_tester(command, text, **settings):
    path = f"{lapack}:{build}/tests/netlib:{os.getenv('LD_LIBRARY_PATH', '')}"
    start = time.perf_counter()
    result = subprocess.run(
        command,
        input=text,
        capture_output=True,
        text=True,
        env=os.environ | settings | {"LD_LIBRARY_PATH": path.rstrip(":")},
    )
    return result, time.perf_counter() - start


def find_error_lines(result):
    return re.findall(r"^.*(?:fail|\*\*\*|returned info|error code).*$", result.stdout, re.I | re.M)


def run_job_with_retries(job):
    """Runs `job`, and repeats a failed `sep` job with two other seeds.

    Even with the reference BLAS, MRRR exceeds the threshold of `sep` for 18 seeds in 1,000, so the
    job fails only if another seed fails too.
    """
    tester, name, text = job
    if name != "sep":
        return run_job(job)
    job_result = run_job(job, "RETRYING")
    if not job_result[2]:
        return job_result
    lines = text.splitlines()
    reseeded = ("\n".join([*lines[:11], "2", f"{seed} 7 11 13", *lines[12:]]) for seed in (1, 2))
    test_count, call_count, errors = zip(
        *(run_job((tester, name, x + "\n")) for x in reseeded), strict=True
    )
    return job_result[0] + sum(test_count), job_result[1] + sum(call_count), any(errors)


def run_job(job, failure_label="FAILED"):
    """Returns the test count, the call count on `route`, and whether `job` failed."""
    tester, name, text = job
    baseline, baseline_seconds = run_tester([lapack / tester], text)
    intercepted, reblas_seconds = run_tester(
        [build / "bin/reblas", "run", lapack / tester], text, REBLAS_ROUTE=route, REBLAS_REPORT="1"
    )
    rows = re.findall(r"^\w+ +(\d+)  (\w+) +(?! |nothing to multiply)", intercepted.stderr, re.M)
    call_count = sum(int(count) for count, _ in rows)
    test_count = sum(map(int, re.findall(r"(\d+) tests run", intercepted.stdout)))
    errors = [
        error
        for error, has_occurred in {
            f"exit statuses {baseline.returncode} baseline and {intercepted.returncode} reblas": (
                baseline.returncode or intercepted.returncode
            ),
            "the tester did not finish": "End of tests" not in intercepted.stdout or not test_count,
            "the error count differs from the baseline": len(find_error_lines(intercepted))
            != len(find_error_lines(baseline)),
            "the pass count differs from the baseline": (
                intercepted.stdout.count("passed") != baseline.stdout.count("passed")
            ),
            f"calls did not all take route {route}": (
                not call_count
                or any((actual_route == "cpu") != (route == "cpu") for _, actual_route in rows)
            ),
        }.items()
        if has_occurred
    ]
    lines = [
        f"{tester} {name}: {test_count} tests, {call_count} calls; "
        f"{len(find_error_lines(baseline))} error lines in "
        f"{baseline_seconds:.1f} s baseline, "
        f"{len(find_error_lines(intercepted))} in {reblas_seconds:.1f} s reblas"
    ]
    if errors:
        details = re.findall(
            r"^.*(?:test *\( *\d+\) *=|result +\d+ is).*$", intercepted.stdout, re.M
        )
        lines += [
            f"{failure_label}: " + "; ".join(errors),
            *find_error_lines(intercepted)[:6],
            *details[:6],
        ]
        lines.append(intercepted.stderr[-900:])
    print("\n".join(lines) + "\n", end="", flush=True)
    return test_count, call_count, bool(errors)


with ThreadPoolExecutor(THREAD_COUNT) as pool:
    test_count, call_count, failure_count = map(
        sum, zip(*pool.map(run_job_with_retries, generate_jobs()), strict=True)
    )
print(
    f"LAPACK: {test_count} tests, {call_count} calls on route {route},",
    f"{failure_count} testers failed",
)
sys.exit(failure_count > 0)
