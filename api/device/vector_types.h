// Empty: cuComplex.h includes this header, but NVRTC has the vector types built in.
