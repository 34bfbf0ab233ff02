"""Runs PyTorch's OpInfo samples of its matrix operators, forward and backward, in two processes:

    reblas run python3 torch_operators.py run DEVICE TYPE | python3 torch_operators.py compare

`run` sends each sample with its results. `compare` repeats the sample without reblas.
`run` stops after REBLAS_SAMPLE_SECONDS, if that is set, not counting its imports.
"""

import collections
import io
import itertools
import math
import os
import pickle
import sys
import time
import warnings

import torch
from torch.testing._internal.common_device_type import toleranceOverride
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import set_rng_seed
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

OUTSIDE_LINALG = """__rmatmul__ addbmm addmm addmv addr baddbmm bmm cdist cholesky cholesky_inverse
    cholesky_solve corrcoef cov dot einsum geqrf inner kron logdet lu lu_solve lu_unpack matmul
    matrix_exp mm mv nn.functional.bilinear nn.functional.linear ormqr outer pca_lowrank pinverse qr
    svd svd_lowrank tensordot triangular_solve vdot"""
OPERATORS = {
    op.full_name: op
    for op in op_db
    if op.name.startswith("linalg.") or op.name in OUTSIDE_LINALG.split()
}
MAX_ERROR_RATIO = 4
MAX_PRINTED_FAILURES_PER_OPERATOR = 2


def normalize_result(name, result):
    """Normalizes `result`, the output of the operator `name`, where it is not unique.

    Singular vectors and eigenvectors have an arbitrary sign or phase, and general eigenvalues an
    arbitrary order. A complex pivot is the largest by |re| + |im| in LAPACK and reblas, but not in
    cuBLAS.
    """
    if name in ("svd_lowrank", "pca_lowrank"):
        u, s, v = result
        return s, u @ v.mH
    if name in ("svd", "linalg.svd"):
        u, s, v = result
        v, rank = v.mH if name == "linalg.svd" else v, s.shape[-1]
        return s, (u[..., :rank] * s.unsqueeze(-2)) @ v[..., :rank].mH, u.mH @ u, v.mH @ v
    if name in ("lu", "linalg.lu_factor", "linalg.lu_factor_ex") and result[0].is_complex():
        return normalize_result("linalg.lu", torch.lu_unpack(*result[:2])), *result[2:]
    if name == "linalg.lu" and result[1].is_complex():
        p, lower, upper = result
        return p @ lower @ upper if p.numel() else lower @ upper
    if name == "linalg.eigh":
        values, v = result
        return values, (v * values.unsqueeze(-2)) @ v.mH, v.mH @ v
    if name == "linalg.eig":
        values, v = result
        matrix = torch.linalg.solve(v, v * values.unsqueeze(-2), left=False)
        return normalize_result("linalg.eigvals", values), matrix
    if name == "linalg.eigvals":
        # The sort key combines both parts, since conjugates tie in real part and in modulus.
        return result.gather(-1, (result.real + result.imag / math.e).argsort())
    return result


def find_tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def make_weights(output):
    """Returns gradient weights that are multiples of 1/8, and so exact in every precision."""
    indices = torch.arange(output.numel()).reshape(output.shape)
    weights = (indices * 5 % 11 - 4) / 8
    if output.is_complex():
        weights = torch.complex(weights, (indices * 3 % 7 - 2) / 8)
    return weights.to(output.dtype).to(output.device, non_blocking=True)


def evaluate_operator(name, arguments):
    """Returns the outputs and then the gradients, on the host; or the exception, as text."""
    op = OPERATORS[name]
    arguments = tree_map_only(
        torch.Tensor, lambda x: x.detach().requires_grad_(x.requires_grad), arguments
    )
    first, rest, keywords = arguments
    try:
        outputs = find_tensors(normalize_result(op.name, op(first, *rest, **keywords)))
        inputs = [x for x in find_tensors(arguments) if x.requires_grad]
        differentiable_outputs = [y for y in outputs if y.requires_grad]
        if inputs and differentiable_outputs:
            weights = [make_weights(y) for y in differentiable_outputs]
            outputs += find_tensors(
                torch.autograd.grad(differentiable_outputs, inputs, weights, allow_unused=True)
            )
        return [y.detach().cpu().resolve_conj().resolve_neg() for y in outputs]
    except Exception as error:
        return repr(error)[:200]


def generate_samples(name, device, dtype):
    op = OPERATORS[name]
    backward = op.supports_autograd and dtype in op.supported_backward_dtypes(device)
    try:
        samples = op.sample_inputs(device, dtype, requires_grad=backward, set_seed=False)
        for index, sample in enumerate(samples):
            yield name, index, (sample.input, sample.args, sample.kwargs)
    except Exception as error:
        yield name, f"cannot be generated: {error!r:.200}", None


def run_samples(device, type_name):
    # Libraries print to stdout too, so the pipe gets its own descriptor.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message):
        saved = io.BytesIO()
        torch.save(message, saved)
        pickle.dump(saved.getvalue(), pipe)
        pipe.flush()

    dtype = getattr(torch, type_name)
    deadline = time.time() + float(os.getenv("REBLAS_SAMPLE_SECONDS", "inf"))
    names = [name for name, op in OPERATORS.items() if dtype in op.supported_dtypes(device)]
    send((device, dtype, len(names)))
    set_rng_seed(1)
    # Operators are sampled round-robin, so a run that reaches the deadline has covered them all.
    rounds = itertools.zip_longest(*(generate_samples(name, device, dtype) for name in names))
    for name, index, arguments in filter(None, itertools.chain.from_iterable(rounds)):
        if time.time() > deadline:
            return send("stopped by REBLAS_SAMPLE_SECONDS")
        start = time.perf_counter()
        results = arguments and evaluate_operator(name, arguments)
        send((name, index, arguments, results, time.perf_counter() - start))
    send("all")


def is_inexact(x):
    return isinstance(x, torch.Tensor) and (x.is_floating_point() or x.is_complex())


def promote_to_double(arguments):
    def widen(x):
        if isinstance(x, torch.dtype):
            return torch.promote_types(x, torch.float64)
        return x.detach().to(widen(x.dtype)).requires_grad_(x.requires_grad) if is_inexact(x) else x

    return tree_map(widen, arguments)


def perturb_arguments(arguments, dtype):
    def perturb(x):
        noise = torch.finfo(dtype).eps * torch.randn_like(x)
        return (x.detach() * (1 + noise)).requires_grad_(x.requires_grad)

    return tree_map(lambda x: perturb(x) if is_inexact(x) else x, arguments)


def get_max_abs_difference(a, b):
    differences = (a.to(b.dtype) - b).abs().masked_fill((a == b) | (a.isnan() & b.isnan()), 0)
    return differences.nan_to_num(math.inf, math.inf).max().item()


def get_tolerance(name, device, dtype):
    """Returns PyTorch's tolerance override for the operator `name`, or {} for the default."""
    test = "TestCommon", "test_noncontiguous_samples"
    for decorator in OPERATORS[name].get_decorators(*test, device, dtype, {}):
        if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
            return decorator.d[dtype]._asdict()
    return {}


def is_close(actual, expected, tolerance):
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True, **tolerance)
    except AssertionError:
        return False
    return True


def compare_results(name, arguments, actual, expected, device, dtype):
    """Returns the result category and, for a failure, its cause."""
    if isinstance(actual, str) or isinstance(expected, str):
        causes = [x if isinstance(x, str) else "a result" for x in (actual, expected)]
        if causes[0] == causes[1]:
            return f"rejected by both ({name}: {actual:.80})", None
        return "failed", "{} instead of {}".format(*causes)
    if [(x.shape, x.dtype) for x in actual] != [(x.shape, x.dtype) for x in expected]:
        return "failed", "shapes or types differ"
    if all(map(torch.equal, actual, expected)):
        return "identical", None
    tolerance = get_tolerance(name, device, dtype)
    mismatched = [i for i in range(len(actual)) if not is_close(actual[i], expected[i], tolerance)]
    if not mismatched:
        return "within PyTorch's tolerance", None
    if torch.finfo(dtype).bits == 64:
        error = get_max_abs_difference(actual[mismatched[0]], expected[mismatched[0]])
        return "failed", f"result {mismatched[0]} differs by {error}"

    # PyTorch's tolerance ignores cancellation and conditioning, so two correct results can differ
    # by more. The error against double precision must then be comparable to the baseline's, on
    # these inputs or on inputs perturbed by one rounding error (the baseline can be exact by
    # chance).
    exact = evaluate_operator(name, promote_to_double(arguments))
    perturbed = [evaluate_operator(name, perturb_arguments(arguments, dtype)) for _ in range(3)]
    for other in exact, *perturbed:
        if isinstance(other, str):
            return "failed", f"results {mismatched} differ, and double precision gives {other}"
    for i in mismatched:
        error = get_max_abs_difference(actual[i], exact[i])
        baseline_error = max(
            get_max_abs_difference(other[i], exact[i]) for other in (expected, *perturbed)
        )
        if not error <= MAX_ERROR_RATIO * baseline_error < math.inf:
            return (
                "failed",
                f"result {i} has error {error:.3g}, where rounding gives {baseline_error:.3g}",
            )
    return "as accurate by double precision", None


def compare_samples():
    def receive():
        try:
            saved = io.BytesIO(pickle.load(sys.stdin.buffer))
        except (EOFError, pickle.UnpicklingError):
            return None
        return torch.load(saved, weights_only=False)

    device, dtype, operator_count = receive()
    set_rng_seed(1)
    category_counts, failures, seen = collections.Counter(), collections.Counter(), set()
    reblas_seconds = baseline_seconds = 0
    name = index = None
    while isinstance(message := receive(), tuple):
        name, index, arguments, actual, seconds = message
        category, cause = "failed", "no sample"
        if arguments:
            start = time.perf_counter()
            expected = evaluate_operator(name, arguments)
            baseline_seconds += time.perf_counter() - start
            reblas_seconds += seconds
            category, cause = compare_results(name, arguments, actual, expected, device, dtype)
        seen.add(name)
        category_counts[category] += 1
        failures[name] += bool(cause)
        if cause and failures[name] <= MAX_PRINTED_FAILURES_PER_OPERATOR:
            shapes = [tuple(x.shape) for x in find_tensors(arguments)]
            print(f"FAILED {dtype} {name} sample {index} {shapes}: {cause}", flush=True)
    if message is None:
        print(f"FAILED {dtype}: the run terminated after {name} sample {index}")
    print(
        f"{dtype}: {category_counts.total()} samples ({message}) of {len(seen)} of "
        f"{operator_count} operators;",
        f"{baseline_seconds:.1f} s baseline, {reblas_seconds:.1f} s reblas;",
        ", ".join(f"{count} {category}" for category, count in category_counts.most_common()),
        dict(+failures) or "",
    )
    return message is None or not seen or category_counts["failed"] > 0


warnings.simplefilter("ignore")
torch.set_num_threads(1)
sys.exit({"run": run_samples, "compare": compare_samples}[sys.argv[1]](*sys.argv[2:]))
