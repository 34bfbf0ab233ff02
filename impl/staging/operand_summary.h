/* Classifies a call's operands: their memory types, and which of them the call references. */
#ifndef REBLAS_STAGING_OPERAND_SUMMARY_H
#define REBLAS_STAGING_OPERAND_SUMMARY_H

#include "call/call.h"
#include "memory/resident.h"

struct operand_summary {
    bool needs_no_staging;   /* all arrays are in device memory, all scalars on the host, in host
                                pointer mode */
    bool has_host_arrays;    /* a referenced array is in pageable host memory */
    bool is_all_on_host;     /* every referenced operand is in pageable host memory */
    bool may_remap_operands; /* a pinned, resident or unreferenced operand may need another address
                              */
};

/* Sets each operand's location and access. */
cublasStatus_t classify_operands(struct call *call, struct operand_summary *summary);

/* Sets each operand's access, for a call whose operands are all on the host. Needs no driver. */
void classify_host_operands(struct call *call);

/* The address range that an operand would span if it started at `data`. For a batch of pointers,
 * the range of one array. */
struct host_range get_operand_range(const struct call *call, int operand, void *data);

/* As query_pointer_location, but for all of `range`, and including resident regions. */
struct location query_range_location(const struct host_range *range);
struct location query_scalar_range_location(const struct host_range *range,
                                            bool device_pointer_mode);

/* The memory type of one entry of an operand's pointer array. MEMORY_HOST means that the entry must
 * be staged. */
enum memory_type query_batch_entry_memory(const struct call *call, int operand,
                                          const struct host_range *range);

#endif
