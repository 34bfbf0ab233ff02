# Runs at configure time, since the generator also lists the shims to build.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
  abi/*.py abi/*.tsv impl/blas/tuning/*.py
  kernels/* api/device/* api/include/* api/fortran/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs})
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/abi/generate.py" "${GENERATED}"
          "${REBLAS_CUDA_INCLUDE}" ${CUDA_MAJOR}
  COMMAND_ERROR_IS_FATAL ANY)
