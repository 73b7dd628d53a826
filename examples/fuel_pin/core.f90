! Stands in for the reactor code that calls FUELT, on rows of numbers that main.c draws.
module core
    use, intrinsic :: iso_c_binding
    implicit none
    private
    external :: fuelt, fuelt_original
contains
    subroutine solve_pin(routine, inputs, outputs)
        external :: routine
        real(c_double), intent(in) :: inputs(7)
        real(c_double), intent(out) :: outputs(4)
        double precision :: rfuel, gap, clad, hfilm, hgap
        common /pin/ rfuel, gap, clad, hfilm
        common /gapout/ hgap
        integer :: ierr
        rfuel = inputs(4)
        gap = inputs(5)
        clad = inputs(6)
        hfilm = inputs(7)
        call routine(inputs(1), inputs(2), inputs(3), outputs(1:3), ierr)
        if (ierr /= 0) error stop "the fuel temperature did not converge"
        outputs(4) = hgap
    end subroutine

    subroutine core_original(inputs, outputs) bind(C)
        real(c_double), intent(in) :: inputs(7)
        real(c_double), intent(out) :: outputs(4)
        call solve_pin(fuelt_original, inputs, outputs)
    end subroutine

    subroutine core_wrapped(inputs, outputs) bind(C)
        real(c_double), intent(in) :: inputs(7)
        real(c_double), intent(out) :: outputs(4)
        call solve_pin(fuelt, inputs, outputs)
    end subroutine

    type(c_ptr) function core_surrogate() bind(C)
        use fuel_pin_surrogate
        call define_model()
        core_surrogate = phasm_handle(model)
    end function
end module
