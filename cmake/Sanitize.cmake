# Instruments the host code.
set(CMAKE_C_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=${REBLAS_SANITIZE};-fno-sanitize-recover=all>")
add_link_options(-fsanitize=${REBLAS_SANITIZE})

# Copy the sanitizer runtimes to ${LIB}, so that the build runs on a machine with another compiler.
file(MAKE_DIRECTORY "${LIB}")
foreach(runtime asan ubsan tsan)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=lib${runtime}.so
    OUTPUT_VARIABLE link OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH "${link}" path)
  string(REGEX MATCH "lib${runtime}\\.so\\.[0-9]+" soname "${path}")
  file(COPY_FILE "${path}" "${LIB}/${soname}" ONLY_IF_DIFFERENT)
endforeach()

foreach(file tests/sanitizers.env tests/sanitizers.supp)
  configure_file(${file} ${file} COPYONLY)
endforeach()
