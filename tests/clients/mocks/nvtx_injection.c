/* A minimal NVTX injection library, which prints the start and end of each range. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

static int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    (void)domain;
    return printf("range %s\n",
                  range->messageType == NVTX_MESSAGE_TYPE_ASCII ? range->message.ascii : "") < 0;
}

static int pop_range(nvtxDomainHandle_t domain)
{
    (void)domain;
    return puts("range ends") < 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable functions;
    unsigned count;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count))
        return 0;
    *functions[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_range;
    *functions[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}
