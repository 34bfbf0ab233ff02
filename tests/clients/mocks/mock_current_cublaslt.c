/* A mock of the current cuBLASLt, with a private function that no shim exports. Its cublasLtMatmul
 * returns MATMUL_RESULT, which identifies the copy. */
int cublasLtOfNewerRelease(void) { return 4000; }
int cublasLtMatmul(void) { return MATMUL_RESULT; }
int cublasLtLoggerSetLevel(void) { return 0; }
