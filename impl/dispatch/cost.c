#include "dispatch/cost.h"

#include "base/cpu_rates.h"
#include "base/ranks.h"
#include "base/thread_pool.h"

#include <math.h>

/* The bytes per second that one thread reads or writes, in a BLAS library and in a copy. */
static const double BLAS_THREAD_BANDWIDTH = 4e9, COPY_THREAD_BANDWIDTH = 5e9;

/* The seconds that an offloaded call takes besides its copies and its arithmetic. */
static const double OFFLOAD_LATENCY = 150e-6;

/* The library that reblas loads for callers with no BLAS may lack kernels for this CPU. */
static const double LOADED_BLAS_SLOWDOWN = 1.6;

/* The rates of machines with equal specifications differ by this factor from their estimate. */
static const double MIN_SPEEDUP = 1.4;

static double count_elements(const struct call *call, int operand)
{
    const struct footprint shape = call_get_footprint(call, operand);
    const double stored = (double)shape.height * (double)shape.columns;
    const bool is_triangle = shape.diagonal_row < 0 && !footprint_is_rectangle(&shape);
    return (is_triangle ? stored / 2 : stored) * (double)call_get_array_count(call, operand);
}

static double count_multiplications(const struct call *call)
{
    const struct routine *routine =
        call->routine->unbatched ? call->routine->unbatched : call->routine;
    const double gemm_ratio = is_triangular(routine) ? 0.5 : get_product_count(routine);
    return gemm_ratio * count_elements(call, routine->output_operand) *
           (double)routine->get_k(call);
}

/* A BLAS that is limited to some of the CPUs leaves the others to more threads or processes, which
 * then share the GPU. */
static int count_gpu_users(const struct cpu_rates *cpu)
{
    return get_local_size() * (int)max_i64(get_pool_thread_count() / cpu->blas_thread_count, 1);
}

struct costs estimate_costs(const struct call *call, const struct gpu_rates *rates)
{
    const struct cpu_rates *cpu = get_cpu_rates();
    const int output = call->routine->output_operand;
    double read_bytes = 0, written_bytes = 0;
    for (int i = 0; i <= output; ++i) {
        const struct operand *operand = &call->operands[i];
        const double bytes =
            call_is_scalar(call, i) ? 0 : count_elements(call, i) * get_type_size(operand->type);
        read_bytes += operand->access & OPERAND_READ ? bytes : 0;
        written_bytes += operand->access & OPERAND_WRITTEN ? bytes : 0;
    }
    const cudaDataType_t type = call->operands[output].type;
    const bool is_fp64 = get_type_info(type)->real == CUDA_R_64F;
    const double flops = count_multiplications(call) * (type_is_complex(type) ? 8 : 2),
                 bytes = read_bytes + written_bytes;
    const double cpu_seconds = flops / (cpu->fp64_flops * (is_fp64 ? 1 : 2)) +
                               bytes / (cpu->blas_thread_count * BLAS_THREAD_BANDWIDTH);
    /* About half of the shorter direction's copies overlap those of the other direction. */
    const double bus_bytes = bytes - fmin(read_bytes, written_bytes) / 2;
    const double device_seconds = OFFLOAD_LATENCY + bus_bytes / rates->bus_bytes_per_second +
                                  flops / (is_fp64 ? rates->fp64_flops : rates->fp32_flops);
    const double copy_seconds =
        OFFLOAD_LATENCY + bytes / (get_pool_thread_count() * COPY_THREAD_BANDWIDTH);
    if (!call->context.host_blas)
        return (struct costs){cpu_seconds * LOADED_BLAS_SLOWDOWN,
                              fmax(device_seconds, copy_seconds)};
    return (struct costs){cpu_seconds, fmax(device_seconds * count_gpu_users(cpu), copy_seconds)};
}

double get_gain(struct costs costs)
{
    return costs.cpu > MIN_SPEEDUP * costs.gpu ? costs.cpu - costs.gpu : 0;
}
