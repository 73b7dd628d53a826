! For test_trace_memory.py, which has the answers.
module physics
  implicit none
  double precision :: density = 1
  double precision, allocatable :: table(:)
contains
  subroutine mean(v, m)
    double precision :: v(:), m
    m = sum(v) / size(v)
  end subroutine

  double precision function last()
    last = table(3)
  end function

  double precision function drag(speed)
    double precision, intent(in) :: speed
    drag = density * speed**2 / 2
  end function
end module

subroutine flux(t, q)
  double precision t, q, gamma, unused, weights(3)
  common /gas/ gamma, unused, weights
  common /tally/ ncalls
  q = gamma * t * (weights(1) + weights(2) * weights(3))
  ncalls = ncalls + 1
end subroutine

subroutine axpy(n, a, x, y)
  double precision a, x(n), y(n)
  do i = 1, n
    y(i) = y(i) + a * x(i)
  end do
end subroutine

double precision function old_sum(n, x)
  double precision x(1)
  old_sum = 0
  do i = 1, n
    old_sum = old_sum + x(i)
  end do
end function

real function noisy(x)
  call random_number(share)
  noisy = x + share
end function

subroutine talks(x)
  write (*, *) x
end subroutine

program legacy
  use physics
  double precision all(5), q, x(5), y(5), old_sum
  real noisy
  common /gas/ all
  all = [1, 2, 3, 4, 5]
  table = all
  x = 1
  y = 2
  do n = 1, 4 + command_argument_count()
    density = n
    call flux(dble(n), q)
    call mean(y(:n), x(n))
    call axpy(n, q + last() + old_sum(n, x), x, y)
    call talks(noisy(real(drag(y(n)))))
  end do
end program
