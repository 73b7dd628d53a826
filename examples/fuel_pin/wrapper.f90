! Replaces FUELT, a Fortran 77 routine that reads one COMMON block and writes another. Neither it
! nor its callers are edited: the build renames it, and the routine below takes its name.
module fuel_pin_surrogate
    use phasm
    implicit none
    type(phasm_surrogate) :: model
contains
    ! Any value of the right type and shape can stand for a variable.
    subroutine define_model()
        do while (phasm_define(model, "fuel_pin"))
            call phasm_argument(model, "qlin", 0d0, PHASM_IN)
            call phasm_argument(model, "tcool", 0d0, PHASM_IN)
            call phasm_argument(model, "burnup", 0d0, PHASM_IN)
            call phasm_argument(model, "pin", [0d0, 0d0, 0d0, 0d0], PHASM_IN)
            call phasm_argument(model, "temp", [0d0, 0d0, 0d0], PHASM_OUT)
            call phasm_argument(model, "hgap", 0d0, PHASM_OUT)
            call phasm_argument(model, "ierr", 0, PHASM_OUT)
            call phasm_status(model, "ierr", 0)
        end do
    end subroutine
end module

subroutine fuelt(qlin, tcool, burnup, temp, ierr)
    use fuel_pin_surrogate
    implicit none
    double precision :: qlin, tcool, burnup, temp(3), geometry(4), hgap
    integer :: ierr
    common /pin/ geometry
    common /gapout/ hgap
    type(phasm_call) :: this
    call define_model()
    do while (phasm_run(this, model, qlin, tcool, burnup, geometry, temp, hgap, ierr))
        call fuelt_original(qlin, tcool, burnup, temp, ierr)
    end do
end subroutine
