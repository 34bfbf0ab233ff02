set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

find_file(REBLAS_CUDA_RUNTIME libcudart_static.a HINTS "${CUDA_LIBRARIES}" REQUIRED)
add_library(cuda_runtime INTERFACE)
target_link_libraries(cuda_runtime INTERFACE cuda_headers "${REBLAS_CUDA_RUNTIME}" pthread rt dl)

add_executable(plain_cublas plain_cublas.c)
target_link_libraries(plain_cublas PRIVATE cuda_runtime "${REBLAS_REAL_CUBLAS}")
set_target_properties(plain_cublas PROPERTIES INSTALL_RPATH "${CUDA_LIBRARIES}")

foreach(example user_function host_arrays stencil)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE reblas)
endforeach()

configure_file(arrays.py arrays.py COPYONLY)

if(TARGET reblas_module)
  add_executable(conjugate_gradient conjugate_gradient.f90)
  target_link_libraries(conjugate_gradient PRIVATE reblas_module cuda_runtime)
  add_executable(compiled_function compiled_function.f90)
  target_link_libraries(compiled_function PRIVATE reblas_module)
  add_executable(stencil_fortran stencil.f90)
  target_link_libraries(stencil_fortran PRIVATE reblas_module)
endif()

find_library(REBLAS_SCALAPACK NAMES scalapack-openmpi scalapack)
if(REBLAS_SCALAPACK)
  add_executable(scalapack scalapack.c)
  target_link_libraries(scalapack PRIVATE "${REBLAS_SCALAPACK}" m)
endif()
