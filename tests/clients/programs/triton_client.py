"""Triton's cuBLAS wrapper, which looks up cuBLASLt's functions in the handle of libcublas.so."""

import torch
from triton._C.libtriton import nvidia

torch.manual_seed(1)
workspace = torch.empty(32 << 20, dtype=torch.uint8, device="cuda")
wrapper = nvidia.cublas.CublasLt(workspace)

# Sums of products of -1, 0 and 1 are exact in half precision.
a, b = (torch.randint(-1, 2, (rows, 64)).half() for rows in (32, 48))
a_device, b_device = a.cuda(), b.cuda()
product = torch.empty(32, 48, dtype=torch.half, device="cuda")
wrapper.matmul(a_device, b_device, product)
torch.cuda.synchronize()
print("exact" if torch.equal(product.cpu().float(), a.float() @ b.float().T) else "wrong")
