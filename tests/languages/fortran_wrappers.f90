! Linear functions of each kind of Fortran data, wrapped as a user would wrap them.
module wrappers
    use harness, only: model
    use phasm
    implicit none

    ! Read by flux_original, and not bound.
    real(8) :: leak = 0

    type :: layer
        real(8) :: depth = 0, heat = 0
    end type

    type :: column
        integer :: label = 42, used = 2
        real(8) :: sun = 0
        type(layer) :: layers(3)
        real(8), allocatable :: history(:)
    end type

contains

    subroutine flux(t, q)
        real(8), intent(in) :: t(:)
        real(8), intent(out) :: q(:)
        type(phasm_call) :: this
        do while (phasm_define(model, "flux"))
            call phasm_argument(model, "t", t, PHASM_IN)
            call phasm_argument(model, "q", q, PHASM_OUT)
            call phasm_tolerance(model, "q", 1d-3, 0d0)
        end do
        do while (phasm_run(this, model, t, q))
            call flux_original(t, q)
        end do
    end subroutine

    subroutine flux_original(t, q)
        real(8), intent(in) :: t(:)
        real(8), intent(out) :: q(:)
        q = t(2:) - t(:size(t) - 1) + leak
    end subroutine

    subroutine mixed(single, whole, flag, z, negated, twice, turned)
        real, intent(in) :: single
        integer(8), intent(in) :: whole
        logical, intent(in) :: flag
        complex(8), intent(in) :: z
        logical, intent(out) :: negated
        integer(2), intent(out) :: twice
        complex, intent(out) :: turned
        type(phasm_call) :: this
        do while (phasm_define(model, "mixed"))
            call phasm_argument(model, "single", single, PHASM_IN)
            call phasm_argument(model, "whole", whole, PHASM_IN)
            call phasm_argument(model, "flag", flag, PHASM_IN)
            call phasm_argument(model, "z", z, PHASM_IN)
            call phasm_argument(model, "negated", negated, PHASM_OUT)
            call phasm_argument(model, "twice", twice, PHASM_OUT)
            call phasm_argument(model, "turned", turned, PHASM_OUT)
        end do
        do while (phasm_run(this, model, single, whole, flag, z, negated, twice, turned))
            negated = .not. flag
            twice = int(2*whole, 2)
            turned = cmplx(z*(0, 1), kind=kind(turned)) + single
        end do
    end subroutine

    subroutine shift(m, n, a, lda)
        integer, intent(in) :: m, n, lda
        real(8), intent(inout) :: a(lda, *)
        type(phasm_call) :: this
        integer :: i, j
        do while (phasm_define(model, "shift"))
            call phasm_argument(model, "m", m, PHASM_IN)
            call phasm_argument(model, "n", n, PHASM_IN)
            call phasm_argument(model, "lda", lda, PHASM_IN)
            call phasm_argument(model, "a", a, PHASM_INOUT, length="m,n", maximum=[3, 2], &
                                leading="lda")
        end do
        do while (phasm_run(this, model, m, n, lda, a))
            do concurrent(i=1:m, j=1:n)
                a(i, j) = a(i, j) + i + 10*j
            end do
        end do
    end subroutine

    subroutine tilt(cube)
        real(8), intent(inout) :: cube(:, :, :)
        type(phasm_call) :: this
        do while (phasm_define(model, "tilt"))
            call phasm_argument(model, "cube", cube, PHASM_INOUT)
        end do
        do while (phasm_run(this, model, cube))
            cube = cube(:, :, size(cube, 3):1:-1)
        end do
    end subroutine

    ! Copies the first `n` values but the last, and says how many that is.
    subroutine trim_last(n, x, kept, y)
        integer, intent(in) :: n
        real(8), intent(in) :: x(:)
        integer, intent(out) :: kept
        real(8), intent(inout) :: y(:)
        type(phasm_call) :: this
        do while (phasm_define(model, "trim_last"))
            call phasm_argument(model, "n", n, PHASM_IN)
            call phasm_argument(model, "x", x, PHASM_IN, length="n", maximum=[4])
            call phasm_argument(model, "kept", kept, PHASM_OUT)
            call phasm_argument(model, "y", y, PHASM_OUT, length="kept", maximum=[3])
        end do
        do while (phasm_run(this, model, n, x, kept, y))
            kept = n - 1
            y(:kept) = x(:kept)
        end do
    end subroutine

    subroutine warm(columns)
        type(column), intent(inout) :: columns(2)
        type(phasm_call) :: this
        integer :: i
        do while (phasm_define(model, "warm"))
            call phasm_argument(model, "columns", columns)
            call phasm_member(model, "used", columns(1)%used, PHASM_IN)
            call phasm_member(model, "layers", columns(1)%layers, length="used")
            call phasm_member(model, "heat", columns(1)%layers(1)%heat, PHASM_INOUT)
            call phasm_member(model, "sun", columns(1)%sun, PHASM_IN)
        end do
        do while (phasm_run(this, model, columns))
            do i = 1, size(columns)
                associate (heat => columns(i)%layers(:columns(i)%used)%heat)
                    heat = heat + columns(i)%sun
                end associate
            end do
        end do
    end subroutine

    subroutine offset(x, by, y)
        real(8), intent(in) :: x
        real(8), intent(in), optional :: by
        real(8), intent(out) :: y
        type(phasm_call) :: this
        do while (phasm_define(model, "offset"))
            call phasm_argument(model, "x", x, PHASM_IN)
            call phasm_argument(model, "by", 0d0, PHASM_IN, presence="has_by")
            call phasm_argument(model, "y", y, PHASM_OUT)
        end do
        do while (phasm_run(this, model, x, by, y))
            y = x + 5
            if (present(by)) y = x + by
        end do
    end subroutine

    ! The weighted sum of the stocks, with what is spent, grows by a half.
    subroutine react(stocks, spent)
        real(8), intent(inout) :: stocks(:, :)
        real(8), intent(out) :: spent
        real(8), parameter :: weights(2, 3) = reshape([2, 1, 4, 2, 6, 3], [2, 3])
        type(phasm_call) :: this
        do while (phasm_define(model, "react"))
            call phasm_argument(model, "stocks", stocks, PHASM_INOUT)
            call phasm_argument(model, "spent", spent, PHASM_OUT)
            call phasm_conserve(model, "stocks", "mass", weights)
            call phasm_conserve(model, "spent", "mass")
            call phasm_set_total(model, "mass", 0.5d0)
        end do
        do while (phasm_run(this, model, stocks, spent))
            spent = 0.5d0 + stocks(2, 1)/4
            stocks(2, 1) = 3*stocks(2, 1)/4
            stocks(2, :) = stocks(2, :) + stocks(1, :)/5
            stocks(1, :) = 0.9d0*stocks(1, :)
        end do
    end subroutine

    subroutine accumulate()
        real(8) :: total, increment
        common /ledger/ total, increment
        !$omp threadprivate(/ledger/)
        type(phasm_call) :: this
        do while (phasm_define(model, "accumulate"))
            call phasm_argument(model, "increment", increment, PHASM_IN)
            call phasm_argument(model, "total", total, PHASM_INOUT)
        end do
        do while (phasm_run(this, model, increment, total))
            total = total + increment
        end do
    end subroutine

end module
