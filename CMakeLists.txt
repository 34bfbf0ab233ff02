cmake_minimum_required(VERSION 3.22)
project(reblas VERSION 0.1.0 DESCRIPTION "A stand-in for cuBLAS and NVBLAS" LANGUAGES C ASM)

set(REBLAS_ARCHS "" CACHE STRING
    "GPUs to build the fixed kernels for, such as 80;90. Empty: the local GPU, else 90")
option(REBLAS_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(REBLAS_BUILD_TESTS "Build the tests and the benchmarks, and the examples that they run" OFF)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "reblas stands in for cuBLAS on Linux for x86-64 only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow>")

# The build tree has the shape of an installation, and either can be moved.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(LIB "${PROJECT_BINARY_DIR}/lib")
set(GENERATED "${PROJECT_BINARY_DIR}/generated")

include(cmake/Toolkit.cmake)
include(cmake/Generate.cmake)
include(cmake/Core.cmake)
include(cmake/Thin.cmake)
include(cmake/Kernels.cmake)
include(cmake/Fortran.cmake)
include(cmake/Package.cmake)

if(REBLAS_BUILD_EXAMPLES OR REBLAS_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(REBLAS_BUILD_TESTS)
  add_subdirectory(tests)
endif()
