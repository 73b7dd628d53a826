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

real function relayed(x, y)
    call unseen(x, y)
    relayed = x
end function

subroutine unseen(x, y)
    y = x
end subroutine

subroutine warm(t, y)
    common /air/ unused, offset
    offset = t
    y = t
end subroutine

subroutine host(t)
    call guest(t, y)
    t = kept + y
contains
    subroutine guest(x, z)
        kept = x
        z = x
    end subroutine
end subroutine

! The length of the word is a seventh argument, on the stack.
subroutine spelt(word, a, b, c, d, y)
    character(*) :: word
    y = len(word) + a + b + c + d
end subroutine

program routines
    use physics
    common /air/ unused, offset
    real(8) :: tensor(3, 2)
    offset = 0.5
    print '(a)', 'started'
    call stress([1d0, 2d0, 3d0], 10, 2d0, tensor)
    call relay(1.0, y)
    call spelt('phasm', 1.0, 1.0, 1.0, 1.0, z)
    print *, relayed(1.0, z), vapour(3.0, 4.0), mean(tensor(:, 1)), last(tensor(:, 1), 3), y
end program
