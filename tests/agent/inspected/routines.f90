! Routines whose bindings are assumed from the debug information.
module physics
    implicit none
contains
    subroutine stress(strain, steps, modulus, tensor)
        real(8), intent(in) :: strain(3)
        integer, intent(in) :: steps
        real(8), value :: modulus
        real(8), intent(out) :: tensor(3, 2)
        tensor(:, 1) = modulus * strain
        tensor(:, 2) = steps * strain
    end subroutine

    real(8) function mean(values)
        real(8), intent(in) :: values(:)
        mean = sum(values) / size(values)
    end function

    real(8) function last(values, count)
        integer, intent(in) :: count
        real(8), intent(in) :: values(count)
        last = values(count) + values(1)
    end function
end module

real function vapour(t, p)
    common /air/ unused, offset
    vapour = t * p + offset
end function

subroutine relax(x, y)
    y = 2 * x + 1
end subroutine

subroutine relay(x, y)
    call relax(x, y)
end subroutine

program routines
    use physics
    common /air/ unused, offset
    real(8) :: tensor(3, 2)
    offset = 0.5
    print '(a)', 'started'
    call stress([1d0, 2d0, 3d0], 10, 2d0, tensor)
    call relay(1.0, y)
    print *, vapour(3.0, 4.0), mean(tensor(:, 1)), last(tensor(:, 1), 3), y
end program
