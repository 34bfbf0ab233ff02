"""Tests PyTorch at sizes larger than its OpInfo samples, and a training run in a CUDA graph.

Arguments: TYPE RECORD [DEVICE]. The reference is the same code on the CPU, in double precision.
"""

import itertools
import sys
from functools import partial

import cases
import numpy
import torch

dtype = numpy.dtype(sys.argv[1])
device = sys.argv[3] if len(sys.argv) > 3 else "cuda"
torch.set_num_threads(1)
record = cases.Record(lambda x: torch.tensor(x, device=device), lambda x: x.numpy(force=True))
random_integers, random_uniform = (
    partial(cases.random_integers, dtype),
    partial(cases.random_uniform, dtype),
)
STEP_COUNT, WARM_UP_STEPS, BATCH_SIZE, TOKEN_COUNT, WIDTH = 60, 3, 32, 8, 24


def check(name, function, *inputs, tolerance=0):
    def reference(*arrays):
        return function(*map(torch.tensor, arrays)).numpy(force=True)

    record.add(name, function, reference, *inputs, tolerance=tolerance)


def run_steps(step, inputs):
    """Returns `step(x)` for each input. On a GPU, the steps after the warm-up replay one graph."""
    if not inputs.is_cuda:
        return torch.stack([step(x) for x in inputs])
    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        results = [step(x) for x in inputs[:WARM_UP_STEPS]]
    torch.cuda.current_stream().wait_stream(side_stream)
    graph, static_input = torch.cuda.CUDAGraph(), inputs[0].clone()
    with torch.cuda.graph(graph):
        result = step(static_input)
    for x in inputs[WARM_UP_STEPS:]:
        static_input.copy_(x)
        graph.replay()
        results.append(result.clone())
    return torch.stack(results)


def train_model(batches, layers, head):
    """Trains one attention block on `batches`, and returns the loss of each step."""
    optimizer = torch.optim.SGD([layers.requires_grad_(), head.requires_grad_()], 0.05, 0.9)

    def step(x):
        optimizer.zero_grad(set_to_none=True)
        query, key, value, projection = layers / WIDTH**0.5
        attention = torch.softmax((x @ query) @ (x @ key).mT, -1)
        hidden = torch.tanh((x + attention @ (x @ value)) @ projection).mean(1)
        errors = hidden @ head - x[:, :, 0].mean(1) - x[:, 0, 1] * x[:, -1, 2] / 4
        loss = torch.dot(errors, errors) / BATCH_SIZE
        loss.backward()
        optimizer.step()
        return loss.detach()

    losses = run_steps(step, batches)
    assert losses[-5:].mean() < losses[:5].mean() / 2, "the loss did not halve during training"
    return losses


x, y, square = random_integers(100_003), random_integers(100_003), random_integers(300, 300)
check("dot", torch.dot, x, y)
check("strided vdot", lambda x, y: torch.vdot(x[::3], y[::3]), x, y)
check("mv", torch.mv, square, x[:300])
check("mm", lambda a: a @ a.mH, square)
check("bmm", torch.bmm, random_integers(100, 30, 30), random_integers(100, 30, 30))
check(
    "dot and mm in a graph",
    partial(run_steps, lambda a: a @ a + torch.dot(a.flatten(), a.flatten())),
    random_integers(6, 64, 64),
)
# A linear layer with a bias is a cublasLtMatmul. No size is a multiple of 16 bytes.
for rows in 7, 1101:
    layer = random_integers(rows, 771), random_integers(1031, 771), random_integers(1031)
    check("linear", torch.nn.functional.linear, *layer)
check(
    "linear in a graph",
    lambda x, weight, bias: run_steps(lambda x: torch.nn.functional.linear(x, weight, bias), x),
    random_integers(5, 1101, 771),
    *layer[1:],
)
check_close = partial(check, tolerance=cases.get_lapack_tolerance(dtype, 300))
a, positive_definite = (
    cases.random_well_conditioned(dtype, 300, 300),
    cases.random_positive_definite(dtype, 300, 300),
)
check_close("cholesky", torch.linalg.cholesky, positive_definite)
check_close("eigvalsh", torch.linalg.eigvalsh, positive_definite)
check_close("svdvals", torch.linalg.svdvals, a)
check_close("solve", torch.linalg.solve, a[::-1].copy(), random_uniform(300, 300))


def reconstruct_from_svd(driver, a):
    u, s, vh = torch.linalg.svd(a, full_matrices=False, driver=driver if a.is_cuda else None)
    return u * s @ vh


def reconstruct_from_eigh(a):
    values, v = torch.linalg.eigh(a)
    return v * values.unsqueeze(-2) @ v.mH


def reconstruct_from_eig(a):
    values, v = torch.linalg.eig(a)
    return torch.linalg.solve(v, v * values, left=False)


def solve_with_ldl(a, b):
    return torch.linalg.ldl_solve(*torch.linalg.ldl_factor(a + a.mT), b)


# cuSOLVER calls cuBLAS internally, and selects different algorithms for different orders.
for order in 40, 150, 600:
    check_close = partial(check, tolerance=cases.get_lapack_tolerance(dtype, order))
    a, positive_definite = (
        cases.random_well_conditioned(dtype, order, order),
        cases.random_positive_definite(dtype, order, order),
    )
    tall, b = a[:, : order // 3].copy(), random_uniform(order, 5)
    for driver, matrix in itertools.product(("gesvd", "gesvdj"), (a, tall, tall.T.copy())):
        check_close(f"svd by {driver}", partial(reconstruct_from_svd, driver), matrix)
    check_close("svd by gesvda", partial(reconstruct_from_svd, "gesvda"), tall)
    check_close("eigh", reconstruct_from_eigh, positive_definite)
    check_close("eig", reconstruct_from_eig, a)
    check_close("qr", lambda a: torch.matmul(*torch.linalg.qr(a)), tall)
    check_close("lstsq", lambda a, b: torch.linalg.lstsq(a, b).solution, tall, b)
    check_close("inv", torch.linalg.inv, a)
    check_close(
        "cholesky_inverse",
        lambda a: torch.cholesky_inverse(torch.linalg.cholesky(a)),
        positive_definite,
    )
    check_close("ldl", solve_with_ldl, a, b)
if dtype.kind != "c":
    check(
        "training losses",
        train_model,
        *(
            random_uniform(STEP_COUNT, BATCH_SIZE, TOKEN_COUNT, WIDTH),
            random_uniform(4, WIDTH, WIDTH),
            random_uniform(WIDTH),
        ),
        tolerance=cases.get_lapack_tolerance(dtype, WIDTH),
    )
record.save(sys.argv[2])
