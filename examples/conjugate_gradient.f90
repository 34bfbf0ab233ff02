! Solves a dense positive definite system by conjugate gradients: conjugate_gradient [ORDER].
! One solver runs on device arrays, on host arrays declared resident, and on plain host arrays.
program conjugate_gradient
  use, intrinsic :: iso_c_binding
  use reblas
  implicit none

  interface
    integer(c_int) function cuda_malloc(memory, bytes) bind(c, name="cudaMalloc")
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function
  end interface

  real(8), allocatable, target :: a(:, :), b(:), work(:, :)
  real(8), pointer :: on_device(:, :)
  type(c_ptr) :: memory
  character(len=20) :: argument
  integer :: n, i, j

  n = 2000
  call get_command_argument(1, argument)
  if (argument /= "") read (argument, *) n
  allocate (a(n, n), b(n), work(n, 4))
  do concurrent(i=1:n, j=1:n)
    a(i, j) = 0.9d0**min(abs(i - j), 300)
  end do
  ! With this right-hand side, every element of the solution is 1.
  b = sum(a, dim=2)

  if (cuda_malloc(memory, 8_c_size_t*n*(n + 5)) == 0) then
    call c_f_pointer(memory, on_device, [n, n + 5])
    call reblas_copy(n*n, a, 1, on_device, 1)
    call reblas_copy(n, b, 1, on_device(:, n + 1), 1)
    call time_solve("device arrays", on_device(:, :n), on_device(:, n + 1), on_device(:, n + 2:))
  else
    print '(a)', "device arrays: skipped, no GPU"
  end if

  call reblas_resident_declare(a, REBLAS_IN)
  call reblas_resident_declare(b, REBLAS_IN)
  call reblas_resident_declare(work, REBLAS_OUT)
  call time_solve("resident arrays", a, b, work)
  call reblas_resident_release(work)
  call reblas_resident_release(b)
  call reblas_resident_release(a)
  if (maxval(abs(work(:, 1) - 1)) > 1d-6) error stop "the solution was not downloaded"

  call time_solve("host arrays", a, b, work)

contains

  subroutine solve(a, b, x, r, p, q, steps)
    real(8), intent(in), target :: a(:, :), b(:)
    real(8), intent(inout), target :: x(:), r(:), p(:), q(:)
    integer, intent(out) :: steps
    real(8) :: initial_residual, residual, previous, curvature
    call reblas_copy(n, b, 1, x, 1)
    call reblas_copy(n, b, 1, r, 1)
    call reblas_gemv("N", n, n, -1d0, a, n, x, 1, 1d0, r, 1)
    call reblas_copy(n, r, 1, p, 1)
    call reblas_dot(n, r, 1, r, 1, initial_residual)
    residual = initial_residual
    do steps = 1, 10*n
      call reblas_gemv("N", n, n, 1d0, a, n, p, 1, 0d0, q, 1)
      call reblas_dot(n, p, 1, q, 1, curvature)
      call reblas_axpy(n, residual/curvature, p, 1, x, 1)
      call reblas_axpy(n, -residual/curvature, q, 1, r, 1)
      previous = residual
      call reblas_dot(n, r, 1, r, 1, residual)
      if (residual < 1d-26*initial_residual) return
      call reblas_scal(n, residual/previous, p, 1)
      call reblas_axpy(n, 1d0, r, 1, p, 1)
    end do
    error stop "no convergence"
  end subroutine

  ! Reports the fastest of five solves, since the first also loads the libraries.
  subroutine time_solve(label, a, b, work)
    character(len=*), intent(in) :: label
    real(8), intent(in), target :: a(:, :), b(:)
    real(8), intent(inout), target :: work(:, :)
    integer(8) :: start, finish, rate, best
    integer :: steps, repetition
    best = huge(best)
    do repetition = 1, 5
      call system_clock(start, rate)
      call solve(a, b, work(:, 1), work(:, 2), work(:, 3), work(:, 4), steps)
      call system_clock(finish)
      best = min(best, finish - start)
    end do
    print '(2a, i0, a, f0.1, a)', label, ": converged in ", steps, " steps of ", &
      1d6*best/rate/steps, " us"
  end subroutine
end program
