! Compiles a device function to a file, and maps it over an array.
program compiled_function
  use, intrinsic :: iso_c_binding
  use reblas
  implicit none
  real(c_double), target :: x(3) = [1, 2, 3], y(3)
  character(len=:), allocatable :: path
  type(c_ptr) :: build, fragment, map
  integer :: status

  call reblas_build_create(build, REBLAS_LTO_IR)
  call reblas_build_add_source(build, "cube.cu", "__device__ double cube(double x) { return x * x * x; }")
  call reblas_build_set_flag(build, REBLAS_EXTERN_C, 1)
  call reblas_build_run(build, path)
  call reblas_build_destroy(build)
  print '(2a)', "made ", path

  call reblas_fragment_read(fragment, path)
  call reblas_program_create(map, REBLAS_MAP)
  call reblas_program_add_fragment(map, fragment)
  call reblas_fragment_release(fragment)
  call reblas_program_add_argument(map, REBLAS_INPUT, REBLAS_R_64F)
  call reblas_program_add_argument(map, REBLAS_OUTPUT, REBLAS_R_64F)
  call reblas_program_set_function(map, REBLAS_TRANSFORM, "cube")
  call reblas_program_build(map, 0, status)
  if (status == REBLAS_SUCCESS) then
    call reblas_program_run_vectors(map, size(x, kind=c_int64_t), [c_loc(x), c_loc(y)])
    print '(a, 3f5.1)', "cubes", y
  else
    print '(a)', reblas_message()
  end if
  call reblas_program_destroy(map)
end program
