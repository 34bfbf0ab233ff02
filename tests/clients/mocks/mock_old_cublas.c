/* A mock of an old cuBLAS that a program was linked against. It reports version -1. With HAS_LT,
 * cublasCreate returns the sum of one private and one public function of the mock cuBLASLt. */
enum { NO_GPU = 1 };

int cublasLtCtxInit(void);
int cublasLtMatmul(void);

int cublasGetVersion_v2(void *handle, int *version)
{
    (void)handle;
    *version = -1;
    return 0;
}

int cublasCreate_v2(void)
{
#ifdef HAS_LT
    return cublasLtCtxInit() + cublasLtMatmul();
#else
    return NO_GPU;
#endif
}

#define DEFINE_STUB(name)                                                                          \
    int name(void) { return NO_GPU; }
DEFINE_STUB(cublasDestroy_v2)
DEFINE_STUB(cublasAlloc)
DEFINE_STUB(cublasSetVector)
DEFINE_STUB(cublasGetVector)
DEFINE_STUB(cublasSdot_v2)
DEFINE_STUB(cublasSgemm_v2)
DEFINE_STUB(cublasGemmEx)
