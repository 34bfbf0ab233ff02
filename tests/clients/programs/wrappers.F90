! Calls the toolkit's Fortran wrappers as a legacy program does: the wrappers for device arrays if
! DEVICE is defined, and otherwise the thunking wrappers.
program wrappers
  implicit none
  integer, external :: cublas_init, cublas_shutdown, cublas_get_error, cublas_idamax
  real, external :: cublas_sdot
  complex(8), external :: cublas_zdotc
  real(8) :: a(2, 2), b(2), x(3)
  real :: s(2)
  complex(8) :: z(2)
#ifdef DEVICE
  integer, external :: cublas_alloc, cublas_free, cublas_set_vector, cublas_set_matrix, &
    cublas_get_vector, cublas_get_matrix
  integer(8) :: da, db, dx, ds, dz
#endif

  a = reshape([1d0, -7d0, 2d0, 3d0], [2, 2])
  b = 1
  x = [1, -9, 9]
  s = [3, 4]
  z = [(1d0, 2d0), (3d0, 4d0)]
  if (cublas_init() /= 0) error stop 1
#ifdef DEVICE
  if (cublas_alloc(4, 8, da) + cublas_alloc(2, 8, db) + cublas_alloc(3, 8, dx) + &
      cublas_alloc(2, 4, ds) + cublas_alloc(2, 16, dz) /= 0) error stop 2
  if (cublas_set_matrix(2, 2, 8, a, 2, da, 2) + cublas_set_matrix(2, 1, 8, b, 2, db, 2) + &
      cublas_set_vector(3, 8, x, 1, dx, 1) + cublas_set_vector(2, 4, s, 1, ds, 1) + &
      cublas_set_vector(2, 16, z, 1, dz, 1) /= 0) error stop 3
  call cublas_dtrmm('Left', 'upper', 'N', 'n', 2, 1, 1d0, da, 2, db, 2)
  print '(a, 2f6.1)', 'zdotc', cublas_zdotc(1, dz, 1, dz + 16, 1)
  print '(a, f6.1, i3)', 'sdot', cublas_sdot(2, ds, 1, ds, 1), cublas_idamax(3, dx, 1)
  call cublas_dscal(3, 2d0, dx, 1)
  if (cublas_get_matrix(2, 1, 8, db, 2, b, 2) + cublas_get_vector(3, 8, dx, 1, x, 1) + &
      cublas_get_error() + cublas_free(dx) /= 0) error stop 4
  call cublas_dgemm('N', 'N', 2, 1, 2, 1d0, da, 1, db, 2, 0d0, db, 2)
#else
  call cublas_dtrmm('Left', 'upper', 'N', 'n', 2, 1, 1d0, a, 2, b, 2)
  print '(a, 2f6.1)', 'zdotc', cublas_zdotc(1, z(1:1), 1, z(2:2), 1)
  print '(a, f6.1, i3)', 'sdot', cublas_sdot(2, s, 1, s, 1), cublas_idamax(3, x, 1)
  call cublas_dscal(3, 2d0, x, 1)
  call cublas_dgemm('N', 'N', 2, 1, 2, 1d0, a, 1, x, 2, 0d0, b, 2)
#endif
  print '(a, 5f6.1)', 'arrays', b, x
  print '(a, i3)', 'error', cublas_get_error()
  if (cublas_shutdown() /= 0) error stop 5
end program
