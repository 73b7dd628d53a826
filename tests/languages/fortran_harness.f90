! Runs a Fortran test in a sandbox, and takes a surrogate of a linear function to an exact model.
module harness
    use, intrinsic :: iso_c_binding
    use phasm
    implicit none
    private
    public :: model, run, check, near, draw, learn, counted, logged, store_linear_model

    ! The running test's surrogate.
    type(phasm_surrogate) :: model

    abstract interface
        subroutine action()
        end subroutine
    end interface

    interface
        integer(c_int) function sandbox_enter(state) bind(C)
            import
            type(c_ptr), value :: state
        end function
        integer(c_int) function sandbox_leave(state) bind(C)
            import
            type(c_ptr), value :: state
        end function
        integer(c_size_t) function sandbox_log_count(phrase) bind(C)
            import
            character(kind=c_char), intent(in) :: phrase(*)
        end function
        subroutine store_linear_model(surrogate) bind(C)
            import
            type(c_ptr), value :: surrogate
        end subroutine
        subroutine srand48(seed) bind(C)
            import
            integer(c_long), value :: seed
        end subroutine
        real(c_double) function drand48() bind(C)
            import
        end function
    end interface

contains

    subroutine run(name, test)
        character(*), intent(in) :: name
        procedure(action) :: test
        print "(a)", name
        call check(sandbox_enter(c_null_ptr) == 0, "the sandbox is made")
        call srand48(1_c_long)
        call test()
        call phasm_free(model)
        call check(sandbox_leave(c_null_ptr) == 0, "the sandbox is removed")
    end subroutine

    subroutine check(holds, claim)
        logical, intent(in) :: holds
        character(*), intent(in) :: claim
        if (holds) return
        print "(4a)", "Not true: ", claim, ". The last error: ", phasm_last_error()
        error stop
    end subroutine

    ! The model works in single precision.
    elemental logical function near(a, b)
        real(8), intent(in) :: a, b
        near = abs(a - b) < 1d-3
    end function

    ! From -1 to 1, whatever the argument, which gives the shape.
    impure elemental real(8) function draw(mold)
        real(8), intent(in) :: mold
        draw = real(2*drand48() - 1, kind(mold))
    end function

    ! Captures many calls, and leaves the surrogate in infer mode.
    subroutine learn(one_call)
        procedure(action) :: one_call
        integer :: round
        call check(phasm_configure("PHASM_CALL_MODE", "capture") == PHASM_OK, "capturing starts")
        do round = 1, 400
            call one_call()
        end do
        call counted(PHASM_COUNT_CAPTURED, 400)
        call store_linear_model(phasm_handle(model))
        call check(phasm_set_mode(model, PHASM_MODE_INFER) == PHASM_OK, "inferring starts")
    end subroutine

    subroutine counted(counter, expected)
        integer, intent(in) :: counter, expected
        character(80) :: claim
        write (claim, "(3(a, i0))") "counter ", counter, " at ", phasm_count(model, counter), &
            " is ", expected
        call check(phasm_count(model, counter) == expected, trim(claim))
    end subroutine

    subroutine logged(phrase)
        character(*), intent(in) :: phrase
        call check(sandbox_log_count(phrase//c_null_char) == 1, "the log has, once: "//phrase)
    end subroutine

end module
