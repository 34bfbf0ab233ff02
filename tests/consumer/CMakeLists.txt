# A user's project, which .ci/consumers builds outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(consumer C Fortran)

if(REBLAS_URL)
  include(FetchContent)
  FetchContent_Declare(reblas GIT_REPOSITORY "${REBLAS_URL}" GIT_TAG "${REBLAS_COMMIT}")
  FetchContent_MakeAvailable(reblas)
else()
  find_package(reblas 0.1 REQUIRED)
endif()

add_executable(in_c host_arrays.c)
target_link_libraries(in_c PRIVATE reblas::reblas)
add_executable(in_fortran compiled_function.f90)
target_link_libraries(in_fortran PRIVATE reblas::module)
