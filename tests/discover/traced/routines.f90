! What test_trace_wrapper.py wraps.
module physics
  double precision :: density
contains
  subroutine mean(v, m)
    double precision :: v(:), m
    m = density * sum(v) / size(v)
  end subroutine
end module

subroutine flux(n, x, q)
  implicit double precision (a-h, o-z)
  dimension x(1)
  common /gas/ gamma, unused, weights(3), ncalls
  common heat
  q = gamma * (weights(1) + weights(2) * weights(3))
  do i = 1, n
    q = q + i * x(i)
  end do
  heat = 2 * q
  ncalls = ncalls + 1
end subroutine
