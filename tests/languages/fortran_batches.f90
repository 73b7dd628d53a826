! The batch form of the call.
module batches
    use harness
    use phasm
    use wrappers
    implicit none
    private
    public :: run_batch_tests

    real(8), parameter :: zeros(3) = 0
    integer :: runs

contains

    subroutine fluxes(n, t, q)
        integer, intent(in) :: n
        real(8), intent(in) :: t(:, :)
        real(8), intent(inout) :: q(:, :)
        type(phasm_batch) :: batch
        integer :: i
        do while (phasm_define(model, "flux"))
            call phasm_argument(model, "t", t(:, 1), PHASM_IN)
            call phasm_argument(model, "q", q(:, 1), PHASM_OUT)
        end do
        do while (phasm_run_batch(batch, model, n, t, q))
            do i = batch%first, batch%last
                call flux_original(t(:, i), q(:, i))
            end do
        end do
    end subroutine

    subroutine fluxes_across(n, t, q)
        integer, intent(in) :: n
        real(8), target :: t(:, :), q(:, :)
        type(phasm_batch) :: batch
        integer :: i
        runs = 0
        do while (phasm_run_batch(batch, model, n, t, q, rows_first=.true.))
            do i = batch%first, batch%last
                q(i, :) = t(i, 2:) - t(i, :2)
                runs = runs + 1
            end do
        end do
    end subroutine

    subroutine random_flux()
        real(8) :: t(3, 1), q(2, 1)
        t(:, 1) = draw(zeros)
        call fluxes(1, t, q)
    end subroutine

    subroutine the_last_axis_holds_the_rows()
        real(8) :: t(3, 500), q(2, 500)
        t = 0
        t = draw(t)/2
        t(1, 77) = 30
        q = 9
        call fluxes(500, t, q)
        call check(all(near(q, t(2:, :) - t(:2, :))), "the original runs by default")
        call learn(random_flux)
        q = 9
        call fluxes(0, t, q)
        call fluxes(400, t(:, 400:1:-1), q(:, 400:1:-1))
        call check(all(near(q(:, :400), t(2:, :400) - t(:2, :400))), "every row has its answer")
        call check(all(near(q(:, 401:), 9d0)), "the rest is untouched")
        call counted(PHASM_COUNT_ANSWERED, 399)
        call counted(PHASM_FALLBACK_RANGE, 1)
    end subroutine

    subroutine rows_with_gaps_are_copied_a_window_at_a_time()
        integer, parameter :: n = 60000
        real(8), allocatable :: t(:, :), q(:, :)
        integer :: audited
        call check(phasm_configure("PHASM_AUDIT", "1%") == PHASM_OK, "some rows are audited")
        call learn(random_flux)
        allocate (t(n + 5, 3), q(n + 5, 2), source=9d0)
        t = draw(t)/2
        t(::1000, 2) = 30
        call fluxes_across(n, t, q)
        call check(all(near(q(:n, :), t(:n, 2:) - t(:n, :2))), "every row has its answer")
        call check(all(near(q(n + 1:, :), 9d0)), "the rest is untouched")
        audited = int(phasm_count(model, PHASM_COUNT_AUDITED))
        call check(audited > 100 .and. runs == audited + 60, "the original ran only as counted")
        call counted(PHASM_COUNT_ANSWERED, n - runs)
        call counted(PHASM_COUNT_OUT_OF_TOLERANCE, 0)
    end subroutine

    subroutine rows_with_gaps_may_depend_on_earlier_rows()
        real(8), target :: grid(21, 3)
        real(8) :: expected(21, 3)
        integer :: i
        call learn(random_flux)
        grid = 0.125d0
        grid(1, :) = [0d0, 0.25d0, 0d0]
        grid(:, 3) = 0
        expected = grid
        do i = 1, 20
            expected(i + 1, :2) = expected(i, 2:) - expected(i, :2)
        end do
        call fluxes_across(20, grid, grid(2:, :2))
        call check(all(near(grid, expected)), "each row saw the answer to the one before")
        call check(runs < 20, "the model answered")
    end subroutine

    subroutine arguments_that_do_not_fit_go_to_the_original()
        real(8) :: t(10, 3), q(10, 2)
        type(phasm_batch) :: batch
        call learn(random_flux)
        t = 0
        runs = 0
        do while (phasm_run_batch(batch, model, 10, t, q))
            runs = runs + batch%last - batch%first + 1
        end do
        do while (phasm_run_batch(batch, model, 10, t(:9, :), q, rows_first=.true.))
            runs = runs + batch%last - batch%first + 1
        end do
        call check(runs == 20, "the original ran on every row")
        call counted(PHASM_FALLBACK_BAD_CALL, 20)
        call logged('does not pass "t"')
    end subroutine

    subroutine random_offset()
        real(8) :: y
        if (draw(0d0) > 0) then
            call offset(draw(0d0), draw(0d0), y)
        else
            call offset(draw(0d0), y=y)
        end if
    end subroutine

    subroutine an_argument_may_be_shared_or_absent()
        real(8) :: x(50), y(50)
        type(phasm_batch) :: batch
        call learn(random_offset)
        x = 0
        x = draw(x)/2
        do while (phasm_run_batch(batch, model, 50, x, 0.25d0, y))
            call check(.false., "the model answers with a shared value")
        end do
        call check(all(near(y, x + 0.25d0)), "every row saw the shared value")
        do while (phasm_run_batch(batch, model, 50, x, a3=y))
            call check(.false., "the model answers without it")
        end do
        call check(all(near(y, x + 5)), "no row saw it")
    end subroutine

    subroutine random_trim()
        real(8) :: x(4), y(3)
        integer :: kept
        x = 0
        call trim_last(3 + nint(draw(0d0)), draw(x), kept, y)
    end subroutine

    subroutine each_row_s_length_must_fit_its_array()
        real(8) :: x(3, 20), y(3, 20)
        integer :: n(20), kept(20)
        type(phasm_batch) :: batch
        call learn(random_trim)
        x = 0.5d0
        n = 3
        n(12) = 4
        do while (phasm_run_batch(batch, model, 20, n, x, kept, y))
            call check(batch%first == 12 .and. batch%last == 12, "only the long row is refused")
        end do
        call counted(PHASM_FALLBACK_BAD_CALL, 1)
        call counted(PHASM_COUNT_ANSWERED, 19)
    end subroutine

    subroutine heat_layers(layers)
        type(layer), intent(inout) :: layers(:)
        type(phasm_batch) :: batch
        do while (phasm_define(model, "heat"))
            call phasm_argument(model, "layer", layers(1))
            call phasm_member(model, "depth", layers(1)%depth, PHASM_IN)
            call phasm_member(model, "heat", layers(1)%heat, PHASM_OUT)
        end do
        do while (phasm_run_batch(batch, model, size(layers), layers))
            associate (some => layers(batch%first:batch%last))
                some%heat = 2*some%depth
            end associate
        end do
    end subroutine

    subroutine random_heat()
        type(layer) :: layers(1)
        layers%depth = draw(0d0)
        call heat_layers(layers)
    end subroutine

    subroutine an_array_of_a_derived_type_is_a_batch()
        type(layer) :: layers(200)
        call learn(random_heat)
        layers%depth = draw(layers%depth)/2
        call heat_layers(layers)
        call check(all(near(layers%heat, 2*layers%depth)), "every element has its answer")
        call counted(PHASM_COUNT_ANSWERED, 200)
    end subroutine

    subroutine the_original_may_call_the_surrogate()
        real(8) :: t(3, 10), q(2, 10)
        type(phasm_batch) :: batch
        call learn(random_flux)
        call check(phasm_set_mode(model, PHASM_MODE_CAPTURE) == PHASM_OK, "capturing goes on")
        t = 0
        do while (phasm_run_batch(batch, model, 10, t, q))
            call flux(t(:, batch%first), q(:, batch%first))
        end do
        call counted(PHASM_COUNT_CAPTURED, 420)
        call counted(PHASM_COUNT_UNRECORDED, 0)
    end subroutine

    subroutine run_batch_tests()
        call run("the last axis holds the rows", the_last_axis_holds_the_rows)
        call run("rows with gaps are copied a window at a time", &
                 rows_with_gaps_are_copied_a_window_at_a_time)
        call run("rows with gaps may depend on earlier rows", &
                 rows_with_gaps_may_depend_on_earlier_rows)
        call run("arguments that do not fit go to the original", &
                 arguments_that_do_not_fit_go_to_the_original)
        call run("an argument may be shared or absent", an_argument_may_be_shared_or_absent)
        call run("each row's length must fit its array", each_row_s_length_must_fit_its_array)
        call run("an array of a derived type is a batch", an_array_of_a_derived_type_is_a_batch)
        call run("the original may call the surrogate", the_original_may_call_the_surrogate)
    end subroutine

end module
