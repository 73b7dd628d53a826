! caller SEED STRIDE: calls those of routines.f90, and prints what they give.
program caller
  use physics
  implicit double precision (a-h, o-z)
  dimension x(8)
  character(8) words(2)
  common /gas/ gas(5), ncalls
  common heat
  call get_command_argument(1, words(1))
  call get_command_argument(2, words(2))
  read (words, *) seed, istride
  ncalls = 10 * int(seed)
  do n = 1, 4
    gas = [(sin(seed * i + n), i = 1, 5)]
    x = [(cos(seed * i + n), i = 1, 8)]
    density = seed + n
    call flux(n, x, q)
    call mean(x(:n * istride:istride), average)
    print *, q, heat, ncalls, average
  end do
end program
