/* With CUDA_MAJOR, a mock NVRTC that is newer than any nvJitLink. Otherwise, a mock cuBLAS that
 * imports a symbol from another release of cuBLASLt. */
#ifdef CUDA_MAJOR
int nvrtcVersion(int *major, int *minor)
{
    *major = CUDA_MAJOR;
    *minor = 99;
    return 0;
}

#define DEFINE_STUB(name)                                                                          \
    int nvrtc##name(void) { return 1; }
DEFINE_STUB(GetErrorString)
DEFINE_STUB(CreateProgram)
DEFINE_STUB(CompileProgram)
DEFINE_STUB(DestroyProgram)
DEFINE_STUB(GetProgramLogSize)
DEFINE_STUB(GetProgramLog)
DEFINE_STUB(GetPTXSize)
DEFINE_STUB(GetPTX)
DEFINE_STUB(GetCUBINSize)
DEFINE_STUB(GetCUBIN)
DEFINE_STUB(GetLTOIRSize)
DEFINE_STUB(GetLTOIR)
#else
int cublasLtOfAnotherRelease(void);

int cublasGetProperty(void) { return cublasLtOfAnotherRelease(); }
#endif
