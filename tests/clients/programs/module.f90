! Tests each interface of the module against Fortran's intrinsics, and prints one line for each
! check. With a command-line argument, the program also tests device memory.
program module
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

  real(8), target :: a(9, 8), b(8, 7), c(9, 7), old_c(9, 7), x(20), y(20), total
  integer :: i, status

  a = reshape([(modulo(i*7, 5) - 2, i=1, size(a))], shape(a))
  b = reshape([(modulo(i*3, 7) - 3, i=1, size(b))], shape(b))
  old_c = reshape([(i, i=1, size(old_c))], shape(old_c))
  x = [(i, i=1, size(x))]

  call test_kinds
  call test_sections
  call test_components
  call test_addresses
  call test_batches
  call test_helpers
  call test_offload_directives
  call test_resident_arrays
  call test_resident_addresses
  call test_contexts
  call test_assumed_size(a, x)
  call test_failures
  if (command_argument_count() > 0) call test_device_arrays
  call reblas_gemv("?", 9, 8, 1d0, a, 9, x, 1, 0d0, y, 1)
  print '(a)', "continued after a failure"

contains

  subroutine report_check(check_name, has_passed)
    character(len=*), intent(in) :: check_name
    logical, intent(in) :: has_passed
    print '(3a)', check_name, ": ", trim(merge("passed", "FAILED", has_passed))
  end subroutine

  subroutine test_kinds
    real :: single(2), norm
    complex :: pair(2), product
    complex(8) :: z(1)
    integer :: position
    single = [3, -4]
    pair = [(1, 2), (3, 4)]
    z = (1d0, 1d0)
    call reblas_nrm2(2, single, 1, norm)
    call reblas_iamax(2, single, 1, position)
    call reblas_dotc(1, pair(1), 1, pair(2), 1, product)
    call reblas_scal_real(1, 2d0, z, 1)
    call reblas_gemm("N", "no", 9, 7, 8, 1d0, a, 9, b, 8, 0d0, c, 9)
    call report_check("kinds", norm == 5 .and. position == 2 .and. product == (11, -2) .and. &
               z(1) == (2, 2) .and. all(c == matmul(a, b)))
  end subroutine

  subroutine test_sections
    real(8) :: expected(9, 7)
    call reblas_dot(7, x(1:20:3), 1, a(4, 2:8), 1, total)
    call report_check("strided vectors", total == dot_product(x(1:20:3), a(4, 2:8)))
    y = 0
    call reblas_axpy(5, 2d0, x(1:5), 1, y(20:12:-2), 1)
    call report_check("reversed vector", all(y(20:12:-2) == 2*x(1:5)) .and. sum(y) == 30)
    c = old_c
    expected = old_c
    expected(2:4, 1:7:2) = matmul(a(3:5, 2:3), b(5:6, 4:7))
    call reblas_gemm("N", "N", 3, 4, 2, 1d0, a(3:5, 2:3), 3, b(5:6, 4:7), 8, 0d0, c(2:4, 1:7:2), 3)
    call report_check("blocks", all(c == expected))
    expected(1:9:2, 2:3) = expected(1:9:2, 2:3) + matmul(a(5:1:-1, :), b(:, 1:2))
    call reblas_gemm("N", "N", 5, 2, 8, 1d0, a(5:1:-1, :), 5, b(1, 1), 8, 1d0, c(1:9:2, 2:3), 5)
    call report_check("strided rows", all(c == expected))
  end subroutine

  subroutine test_components
    type pair
      real(8) :: first, second
    end type
    type(pair), target :: pairs(4), grid(2, 2)
    real(8), pointer :: seconds(:)
    real(8) :: second_total
    integer :: as_matrix
    pairs%first = [1, 2, 3, 4]
    pairs%second = 100
    seconds => pairs%second
    call reblas_scal(4, 2d0, pairs%first, 1)
    call reblas_asum(4, pairs%first, 1, total)
    call reblas_asum(4, seconds, 1, second_total)
    grid%first = 3
    grid%second = -1
    call reblas_gemv("N", 2, 2, 1d0, grid%first, 2, pairs([4, 1])%first, 1, 0d0, y, 1)
    call report_check("components", all(pairs%first == [2, 4, 6, 8]) .and. total == 20 .and. &
               second_total == 400 .and. all(y(1:2) == 30))
    call reblas_asum(8, a(2, :), 9, total, status=status)
    call reblas_gemv("N", 1, 3, 1d0, a(2, 1:3), 9, x, 1, 0d0, y, 1, status=as_matrix)
    call report_check("parent array's stride rejected", all([status, as_matrix] == REBLAS_INVALID_VALUE))
  end subroutine

  subroutine test_addresses
    real(8), target :: alpha
    alpha = 3
    y = 0
    call reblas_axpy(REBLAS_R_64F, 20, 2d0, c_loc(x), 1, c_loc(y), 1)
    call reblas_scal(REBLAS_R_64F, 20, c_loc(alpha), c_loc(y), 1)
    call report_check("addresses", all(y == 6*x))
  end subroutine

  subroutine test_batches
    real(8), target :: matrices(3, 3, 2), products(3, 3, 2), one, zero
    type(c_ptr), target :: factors(1), rhs(1)
    integer(c_int), target :: pivots(3), lu_info(1)
    integer(c_int64_t), parameter :: stride = 9
    integer :: info
    matrices = reshape(a(:, 1:2), shape(matrices))
    one = 1
    zero = 0
    call reblas_gemm_strided_batched(REBLAS_R_64F, "N", "T", 3, 3, 3, 2d0, c_loc(matrices), 3, stride, &
                                     c_loc(matrices), 3, stride, 0d0, c_loc(products), 3, stride, 2)
    call report_check("batch", all(products(:, :, 2) == 2*matmul(matrices(:, :, 2), transpose(matrices(:, :, 2)))))
    call reblas_gemm_ex("N", "N", 9, 7, 8, c_loc(one), c_loc(a), REBLAS_R_64F, 9, c_loc(b), REBLAS_R_64F, 8, &
                        c_loc(zero), c_loc(c), REBLAS_R_64F, 9, REBLAS_R_64F)
    call report_check("named types", all(c == matmul(a, b)))
    if (command_argument_count() == 0) return
    matrices(:, :, 1) = reshape([0, 2, 0, 0, 0, 4, 8, 0, 0], [3, 3])
    y(1:3) = matmul(matrices(:, :, 1), x(1:3))
    factors = c_loc(matrices)
    rhs = c_loc(y)
    call reblas_getrf_batched(REBLAS_R_64F, 3, c_loc(factors), 3, c_loc(pivots), c_loc(lu_info), 1)
    call reblas_getrs_batched(REBLAS_R_64F, "N", 3, 1, c_loc(factors), 3, c_loc(pivots), c_loc(rhs), 3, info, 1)
    call report_check("solve", all(y(1:3) == x(1:3)) .and. info == 0 .and. lu_info(1) == 0)
  end subroutine

  subroutine test_helpers
    real(4), target :: narrow = 1.5
    integer(c_int64_t) :: bytes
    integer :: real_type, position
    call reblas_type_real(REBLAS_C_64F, real_type)
    call reblas_type_size(real_type, bytes)
    call reblas_scalar_read(REBLAS_R_32F, c_loc(narrow), REBLAS_R_64F, c_loc(total))
    call reblas_gemv("N", -1, 8, 1d0, a, 9, x, 1, 0d0, y, 1, status=status)
    call reblas_bad_argument(position)
    call report_check("helpers", bytes == 8 .and. total == 1.5 .and. position == 2)
    call reblas_pointer_location(c_loc(narrow), position)
    call reblas_fail(REBLAS_NOT_SUPPORTED, "my own", status)
    call report_check("names", position == REBLAS_MEMORY_HOST .and. reblas_message() == "my own" .and. &
               reblas_status_name(status) == "CUBLAS_STATUS_NOT_SUPPORTED")
  end subroutine

  subroutine test_contexts
    type(c_ptr) :: context
    integer :: modes(3)
    call reblas_context_create(context)
    call reblas_set_pointer_mode(REBLAS_POINTER_MODE_DEVICE, context)
    call reblas_context_get_pointer_mode(modes(1), context)
    call reblas_context_get_pointer_mode(modes(2))
    call reblas_context_set_pointer_mode(REBLAS_POINTER_MODE_HOST, context)
    call reblas_context_get_pointer_mode(modes(3), context)
    call reblas_set_device(REBLAS_CURRENT_DEVICE, context)
    call reblas_set_stream(c_null_ptr, context=context)
    call reblas_synchronize(context, status)
    call reblas_context_destroy(context)
    call report_check("contexts", all(modes == [1, 0, 0]) .and. status == REBLAS_SUCCESS)
  end subroutine

  subroutine test_assumed_size(matrix, vector)
    real(8), intent(in) :: matrix(9, *), vector(*)
    call reblas_gemv("N", 9, 8, 1d0, matrix, 9, vector, 2, 0d0, y, 1)
    call report_check("assumed size", all(y(1:9) == matmul(a, x(1:16:2))))
  end subroutine

  ! The directives give device addresses where the compiler offloads, and host addresses otherwise.
  subroutine test_offload_directives
    real(8) :: by_openacc, by_openmp
    !$acc data copyin(x)
    !$acc host_data use_device(x)
    call reblas_asum(20, x, 1, by_openacc)
    !$acc end host_data
    !$acc end data
    !$omp target data map(to: x) use_device_addr(x)
    call reblas_asum(20, x, 1, by_openmp)
    !$omp end target data
    call report_check("directives", by_openacc == 210 .and. by_openmp == 210)
  end subroutine

  subroutine test_resident_arrays
    c = old_c
    call reblas_resident_declare(a, REBLAS_IN)
    call reblas_resident_declare(c, REBLAS_IN_OUT)
    call reblas_axpy(7, 1d0, a(2, 1:7), 1, c(3, :), 1)
    call reblas_resident_to_host(c(:, 7))
    c(:, 7) = -c(:, 7)
    call reblas_resident_to_device(c(:, 7))
    call reblas_scal(63, 2d0, c, 1)
    call reblas_resident_release(c)
    call reblas_resident_release(a)
    call report_check("resident", all(c(3, :6) == 2*(old_c(3, :6) + a(2, :6))) .and. &
               c(3, 7) == -2*(old_c(3, 7) + a(2, 7)) .and. all(c(4, :6) == 2*old_c(4, :6)))
  end subroutine

  ! Tests the c_ptr interface, for arrays of any type. Discarding a region drops its device writes.
  subroutine test_resident_addresses
    integer(c_int64_t), parameter :: bytes = 8
    real(8) :: downloaded
    y = 1
    call reblas_resident_declare(c_loc(y), size(y)*bytes, REBLAS_IN_OUT)
    y(2) = 5
    call reblas_resident_to_device(c_loc(y(2)), bytes)
    call reblas_scal(20, 2d0, y, 1)
    call reblas_resident_to_host(c_loc(y(2)), bytes)
    downloaded = y(2)
    call reblas_resident_release(c_loc(y))
    call reblas_resident_declare(y, REBLAS_IN_OUT)
    call reblas_scal(1, 3d0, y, 1)
    call reblas_resident_discard(y)
    call report_check("resident addresses", downloaded == 10 .and. all(y(3:) == 2) .and. &
               y(1) == merge(2, 6, command_argument_count() > 0))
  end subroutine

  subroutine test_failures
    type(c_ptr) :: context
    integer :: mismatch
    call reblas_context_create(context)
    call reblas_axpy(REBLAS_R_32F, 20, 2d0, c_loc(x), 1, c_loc(y), 1, status=mismatch)
    call reblas_gemm("N", "N", 9, 7, 8, 1d0, a, 8, b, 8, 0d0, c, 9, context, status)
    call report_check("status", status == REBLAS_INVALID_VALUE .and. mismatch == REBLAS_INVALID_VALUE .and. &
               index(reblas_message(), "lda") > 0)
    call reblas_context_destroy(context)
  end subroutine

  ! host_data and use_device_addr pass a Fortran pointer to device memory, as this test does.
  subroutine test_device_arrays
    type(c_ptr) :: memory
    real(8), pointer :: on_device(:, :)
    if (cuda_malloc(memory, c_sizeof(a)) /= 0) error stop 2
    call c_f_pointer(memory, on_device, shape(a))
    call reblas_copy(REBLAS_R_64F, size(a), c_loc(a), 1, memory, 1)
    call reblas_gemv("T", 4, 3, 1d0, on_device(2:5, 2:6:2), 4, on_device(1, 1:4), 1, 0d0, y, 1)
    call report_check("device sections", all(y(1:3) == matmul(a(1, 1:4), a(2:5, 2:6:2))))
    call reblas_asum(9, on_device(9:1:-1, 1), 1, total, status=status)
    call report_check("device copy rejected", status == REBLAS_INVALID_VALUE)
  end subroutine
end program
