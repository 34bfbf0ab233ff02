! The declarations that the manual's Fortran blocks assume. A block has its own `use reblas`.
program harness
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: n = 4
  real(8) :: a(n, n), p(n), q(n), total
  type(c_ptr) :: x_address, y_address
  integer :: status
  call example
contains
  subroutine example
    include "block.f90"
  end subroutine
end program
