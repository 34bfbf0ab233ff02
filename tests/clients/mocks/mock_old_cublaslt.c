/* The cuBLASLt of mock_old_cublas.c. No other library returns these values. */
int cublasLtCtxInit(void) { return 4000; }
int cublasLtMatmul(void) { return 200; }
