# The shims. abi/generate.py derives their list from the descriptors in abi/libraries/.
function(add_link directory name target)
  file(MAKE_DIRECTORY "${LIB}/${directory}")
  file(CREATE_LINK "${target}" "${LIB}/${directory}/${name}" SYMBOLIC)
  install(FILES "${LIB}/${directory}/${name}" DESTINATION "lib/${directory}")
endfunction()

# Creates the link in lib/reblas and in the library path of `reblas run --only GROUP`.
function(add_shim_link name target group)
  if(NOT name STREQUAL target)
    add_link(reblas ${name} ${target})
  endif()
  add_link(reblas/only-${group} ${name} ../${target})
endfunction()

# Everything that `reblas run` needs besides the command.
add_custom_target(reblas_shims)

function(add_shim soname directory group needed_soname)
  set(map "${GENERATED}/shims/${soname}.map")
  add_library(shim_${soname} SHARED "${GENERATED}/shims/${soname}.S")
  target_include_directories(shim_${soname} PRIVATE compat)
  target_link_libraries(shim_${soname} PRIVATE reblas)
  target_link_options(shim_${soname} PRIVATE "LINKER:--version-script=${map}" LINKER:--no-as-needed)
  if(needed_soname)
    # As with NVIDIA's library, dlsym on the shim's handle finds this dependency's symbols.
    target_link_libraries(shim_${soname} PRIVATE shim_${needed_soname})
  endif()
  # Use DT_RPATH, so that the shim's dependencies take precedence over LD_LIBRARY_PATH.
  target_link_options(shim_${soname} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(shim_${soname} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${soname} LINKER_LANGUAGE C LINK_DEPENDS "${map}"
    LIBRARY_OUTPUT_DIRECTORY "${LIB}/${directory}" INSTALL_RPATH "$ORIGIN")
  install(TARGETS shim_${soname} LIBRARY DESTINATION "lib/${directory}")
  if(directory STREQUAL "reblas")
    set_property(TARGET shim_${soname} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/.." "$ORIGIN/../..")
    add_shim_link(${soname} ${soname} ${group})
    add_dependencies(reblas_shims shim_${soname})
  elseif(directory STREQUAL "reblas/audit")
    set_property(TARGET shim_${soname} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../..")
    add_dependencies(reblas_shims shim_${soname})
  endif()
endfunction()

include("${GENERATED}/shims.cmake")

# reblas.preload() of the Python package reads this description of the libraries.
configure_file("${GENERATED}/libraries.json" "${LIB}/reblas/libraries.json" COPYONLY)
install(FILES "${LIB}/reblas/libraries.json" DESTINATION lib/reblas)
