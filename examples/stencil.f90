! A seven-point stencil on host arrays, offloaded as a loop and compared with array syntax.
program stencil
  use, intrinsic :: iso_c_binding
  use reblas
  implicit none
  integer, parameter :: n = 96
  character(len=*), parameter :: source = &
    'extern "C" __device__ void relax(long i, int n, const double *u, double *v) {' // &
    '  const int x = i % n, y = i / n % n;' // &
    '  if (x > 0 && x < n - 1 && y > 0 && y < n - 1)' // &
    '    v[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n*n] + u[i + n*n]) / 6;' // &
    '}'
  real(c_double), allocatable, target :: u(:, :, :), v(:, :, :), expected(:, :, :)
  integer(c_int), target :: extent = n
  integer(c_int64_t) :: points = n**3, plane = n**2, moved(2, 3)
  type(c_ptr) :: fragment, loop
  integer :: i

  call reblas_fragment_create(fragment, "relax.cu", source)
  call reblas_program_create(loop, REBLAS_LOOP)
  call reblas_program_add_fragment(loop, fragment)
  call reblas_fragment_release(fragment)
  call reblas_program_add_argument(loop, REBLAS_INDEX, REBLAS_R_64I)
  call reblas_program_add_argument(loop, REBLAS_PARAMETER, REBLAS_R_32I)
  call reblas_loop_add_array(loop, REBLAS_IN, REBLAS_R_64F, points)
  call reblas_loop_add_array(loop, REBLAS_OUT, REBLAS_R_64F, points)
  call reblas_program_set_function(loop, REBLAS_BODY, "relax")
  call reblas_loop_set_bounds(loop, plane, points - plane, 1_c_int64_t)
  call reblas_program_build(loop, 0)

  u = reshape([(real(modulo(i, 1009), c_double), i=1, int(points))], [n, n, n])
  allocate (v(n, n, n), expected(n, n, n), source=-1.0_c_double)
  call reblas_loop_run(loop, data=[c_loc(extent), c_loc(u), c_loc(v)], moved=moved)
  call reblas_program_destroy(loop)

  expected(2:n - 1, 2:n - 1, 2:n - 1) = &
    (u(:n - 2, 2:n - 1, 2:n - 1) + u(3:, 2:n - 1, 2:n - 1) + u(2:n - 1, :n - 2, 2:n - 1) + &
     u(2:n - 1, 3:, 2:n - 1) + u(2:n - 1, 2:n - 1, :n - 2) + u(2:n - 1, 2:n - 1, 3:))/6
  print '(i0, a, i0, a, i0, a)', count(v /= expected), " points differ; ", moved(2, 2), &
    " bytes of u and ", moved(2, 3), " of v were copied back"
end program
