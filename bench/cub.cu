// CUB's reduction and transform, as baselines. Built only if nvcc is available.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

struct Add {
    __device__ float operator()(float x, float y) const { return x + y; }
};

extern "C" int cub_sum(const float *x, float *sum, long n, void *scratch, size_t scratch_bytes)
{
    return cub::DeviceReduce::Sum(scratch, scratch_bytes, x, sum, n);
}

extern "C" int cub_add(const float *x, const float *y, float *z, long n)
{
    return cub::DeviceTransform::Transform(cuda::std::make_tuple(x, y), z, n, Add());
}
