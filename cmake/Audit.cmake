# The libraries that `reblas run` puts in LD_AUDIT and LD_PRELOAD. impl/loader/protocol.h explains
# their file names.

# The modules are loaded without a C library, so the compiler must not emit implicit calls to one.
set(freestanding_options -fno-builtin -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE
  -ffunction-sections -fdata-sections)

function(add_freestanding_library name)
  add_library(${name} MODULE ${ARGN})
  target_compile_options(${name} PRIVATE ${freestanding_options})
  target_link_options(${name} PRIVATE -nostdlib -fno-sanitize=all
    LINKER:--gc-sections,-z,defs,-z,noseparate-code,-Bsymbolic)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${LIB}/reblas")
  install(TARGETS ${name} LIBRARY DESTINATION lib/reblas)
  add_dependencies(reblas_shims ${name})
endfunction()

add_freestanding_library(reblas_stub impl/audit/stub.c)
add_freestanding_library(reblas_stub32 impl/audit/stub.c)
target_compile_options(reblas_stub32 PRIVATE -m32)
target_link_options(reblas_stub32 PRIVATE -m32)

add_library(reblas_audit_objects OBJECT
  impl/audit/audit.c impl/audit/execute.c impl/audit/runtime.c impl/audit/static_tls.c
  impl/base/settings.c impl/loader/directories.c impl/loader/elf_image.c impl/loader/objects.c
  impl/loader/python_directories.c impl/loader/vendor_libraries.c "${GENERATED}/library_tables.c")
target_compile_options(reblas_audit_objects PRIVATE ${freestanding_options})
target_link_libraries(reblas_audit_objects PUBLIC reblas_internals)

# One module for each value of --only.
set(launcher_files libreblas_stub.so ${PRELOADED_SHIMS})
file(CONFIGURE OUTPUT "${GENERATED}/audit.map" CONTENT "{ global: la_*; local: *; };\n")
foreach(group "" ${SHIM_GROUPS})
  string(REGEX REPLACE "_$" "" name "reblas_audit_${group}")
  add_freestanding_library(${name} impl/audit/redirect.c)
  target_link_libraries(${name} PRIVATE reblas_audit_objects)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${GENERATED}/audit.map")
  target_compile_definitions(${name} PRIVATE
    REBLAS_AUDIT_GROUP="${group}" REBLAS_AUDIT_MODULE="lib${name}.so")
  list(APPEND launcher_files lib${name}.so)
endforeach()

# The values that glibc gives to $PLATFORM. It is empty if Linux supplies no AT_PLATFORM.
foreach(file ${launcher_files})
  foreach(platform "" x86_64 haswell xeon_phi)
    add_link(reblas/platform-${platform} reblas-${file} ../${file})
  endforeach()
  foreach(platform i586 i686)
    add_link(reblas/platform-${platform} reblas-${file} ../libreblas_stub32.so)
  endforeach()
endforeach()
