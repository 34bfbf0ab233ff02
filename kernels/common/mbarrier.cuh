// Barriers in shared memory whose arrival and wait are separate operations (sm_90 and later). A
// barrier is identified by its shared-memory address.
#pragma once

constexpr unsigned MBARRIER_BYTES = 8;

__device__ inline void initialize_mbarrier(unsigned barrier, unsigned arrival_count)
{
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrival_count)
                 : "memory");
}

__device__ inline void arrive_at_mbarrier(unsigned barrier)
{
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// Arrives once all of the thread's earlier cp.async copies are complete.
__device__ inline void arrive_after_copies(unsigned barrier)
{
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 does not wait.
__device__ inline void wait_for_mbarrier(unsigned barrier, unsigned parity)
{
    unsigned is_complete;
    do {
        asm volatile("{ .reg .pred p;"
                     "mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_complete)
                     : "r"(barrier), "r"(parity)
                     : "memory");
    } while (!is_complete);
}
