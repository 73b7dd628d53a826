! The Fortran module's behaviour. The build optimises this as hard as it can, across files too.
module tests
    use, intrinsic :: iso_c_binding, only: c_associated, c_loc, c_int8_t
    use harness
    use phasm
    use wrappers
    implicit none
    real(8), parameter :: zeros(6) = 0
contains

    subroutine random_flux()
        real(8) :: q(2)
        call flux(draw(zeros(:3)), q)
    end subroutine

    subroutine arrays_are_answered_and_sections_are_copied()
        real(8), parameter :: constants(5) = [0.1d0, 9d0, 0.2d0, 9d0, 0.3d0] ! not writable
        real(8) :: grid(2, 3)
        type(layer) :: layers(2)
        call flux([1d0, 2d0, 4d0], layers%heat)
        call check(all(near(layers%heat, [1d0, 2d0])), "the original runs by default")
        call learn(random_flux)
        grid = reshape([0.1d0, 9d0, 0.2d0, 9d0, 0.5d0, 9d0], shape(grid))
        call flux(grid(1, :), layers%heat)
        call check(all(near(layers%heat, [0.1d0, 0.3d0])), "a section of components is written")
        call flux(grid(1, 3:1:-1), grid(2, 1:3:2))
        call check(all(near(grid(2, :), [-0.3d0, 9d0, -0.1d0])), "a strided section is written")
        call check(all(near(layers%depth, 0d0)), "what lies between is untouched")
        call flux(constants(::2), grid(2, :2))
        call flux(grid(1, :), grid(:, 3)) ! a row and a column share an element
        call counted(PHASM_FALLBACK_BAD_CALL, 1)
        call counted(PHASM_COUNT_ANSWERED, 3)
    end subroutine

    subroutine random_strided_flux()
        real(8) :: grid(2, 3)
        grid(1, :) = draw(zeros(:3))
        call flux(grid(1, :), grid(2, :2))
    end subroutine

    subroutine sections_are_captured()
        real(8) :: q(2)
        call learn(random_strided_flux)
        call flux([0.1d0, 0.2d0, 0.5d0], q)
        call check(all(near(q, [0.1d0, 0.3d0])), "the captured outputs were the original's")
        call counted(PHASM_COUNT_ANSWERED, 1)
    end subroutine

    subroutine sections_and_batches_are_explored()
        real(8) :: grid(2, 3), before(2, 3), q(2), rows(2, 3), fluxes(2, 2)
        type(phasm_batch) :: batch
        integer :: i
        do while (phasm_define(model, "flux"))
            call phasm_argument(model, "t", zeros(:3), PHASM_IN)
            call phasm_argument(model, "q", q, PHASM_OUT)
            call phasm_bounds(model, "t", -1d0, 1d0)
        end do
        before = reshape([0.1d0, 9d0, 0.2d0, 9d0, 0.5d0, 9d0], shape(grid))
        grid = before
        rows = before
        call check(phasm_configure("PHASM_ROUNDS", "0") + phasm_configure("PHASM_SAMPLES", "100") &
                   + phasm_set_mode(model, PHASM_MODE_EXPLORE) == PHASM_OK, "exploring starts")
        call flux(grid(1, :), q)
        call check(all(near(q, [0.1d0, 0.3d0])), "the live call has its own answer")
        call check(phasm_configure("PHASM_WORKERS", "0") &
                   + phasm_set_mode(model, PHASM_MODE_EXPLORE) == PHASM_OK, "it starts again")
        do while (phasm_run_batch(batch, model, 2, rows, fluxes, rows_first=.true.))
            do i = batch%first, batch%last
                call flux_original(rows(i, :), fluxes(i, :))
            end do
        end do
        call check(all(near(rows, before) .and. near(grid, before)), "the inputs are as they were")
        call check(all(near(fluxes(1, :), q) .and. near(fluxes(2, :), 0d0)), "so are the answers")
        call counted(PHASM_COUNT_SAMPLES, 200)
        call store_linear_model(phasm_handle(model))
        call check(phasm_set_mode(model, PHASM_MODE_INFER) == PHASM_OK, "inferring starts")
        call flux([-0.5d0, 0.2d0, 0.1d0], q)
        call check(all(near(q, [0.7d0, -0.1d0])), "the samples were the original's")
        call counted(PHASM_COUNT_ANSWERED, 1)
    end subroutine

    subroutine audits_see_sections_and_switch_off_a_model_that_went_wrong()
        real(8) :: grid(2, 3)
        integer :: i
        call check(phasm_configure("PHASM_AUDIT", "100%") == PHASM_OK, "every call is audited")
        call learn(random_flux)
        do i = 1, 20
            if (i == 11) leak = 1
            grid(1, :) = [0d0, 0.25d0, i/64d0]
            call flux(grid(1, :), grid(2, :2))
            call check(abs(grid(2, 1) - leak - 0.25d0) < 1d-15, "the original's answer stands")
            if (i == 10) call counted(PHASM_COUNT_OUT_OF_TOLERANCE, 0)
        end do
        leak = 0
        call counted(PHASM_COUNT_AUDITED, 14)
        call counted(PHASM_COUNT_OUT_OF_TOLERANCE, 4)
        call counted(PHASM_FALLBACK_SWITCHED_OFF, 6)
        call logged("breaks its promise")
    end subroutine

    subroutine rows_on_a_device_are_described_as_in_c()
        real(8), target :: t(3, 5), q(2, 5)
        integer(c_int8_t), target :: refusals(5)
        type(phasm_device_rows) :: rows
        call random_flux()
        call check(phasm_set_mode(model, PHASM_MODE_INFER) == PHASM_OK, "inferring starts")
        rows = phasm_device_rows(5, PHASM_DOUBLE, c_loc(t), 3, c_loc(q), 2, c_loc(refusals))
        call check(phasm_call_on_device(model, rows) == 0, "nothing answers without a model")
        call counted(PHASM_FALLBACK_NO_MODEL, 5)
        rows%output_width = 1
        call check(phasm_call_on_device(model, rows) == 0, "nor with a wrong width")
        call logged("have 3 inputs and 1 outputs")
    end subroutine

    subroutine validating_and_summing_up_run_the_original()
        real(8) :: grid(2, 3)
        call learn(random_flux)
        call check(phasm_set_mode(model, PHASM_MODE_VALIDATE) == PHASM_OK, "validating starts")
        grid(1, :) = [0.1d0, 0.2d0, 0.5d0]
        call flux(grid(1, :), grid(2, :2))
        call check(abs(grid(2, 1) - 0.1d0) < 1d-15, "the original's answer stands")
        call check(phasm_last_score(model) <= 1, "the model would have answered")
        call flux([0d0, 0d0, 50d0], grid(2, :2))
        call check(phasm_last_score(model) > huge(0d0), "a call out of range has no score")
        call counted(PHASM_COUNT_AUDITED, 1)
        call counted(PHASM_COUNT_OUT_OF_TOLERANCE, 0)
        call counted(PHASM_FALLBACK_RANGE, 1)
        call check(phasm_set_mode(model, PHASM_MODE_SUMMARY) == PHASM_OK, "summing up starts")
        call random_strided_flux()
        call counted(PHASM_COUNT_OBSERVED, 1)
    end subroutine

    subroutine random_reaction()
        real(8) :: stocks(2, 3), spent
        stocks = reshape(draw(zeros), shape(stocks))
        call react(stocks, spent)
    end subroutine

    subroutine a_law_s_weights_have_the_shape_of_the_array()
        real(8), parameter :: weights(2, 3) = reshape([2, 1, 4, 2, 6, 3], [2, 3])
        real(8) :: before(2, 3), after(2, 3), spent
        call learn(random_reaction)
        before = reshape(draw(zeros), shape(before))/2
        after = before
        call react(after, spent)
        call counted(PHASM_COUNT_ANSWERED, 1)
        call check(all(near(after(1, :), 0.9d0*before(1, :))), "the answer is near the truth")
        call check(abs(sum(weights*(after - before)) + spent - 0.5d0) < 1d-14, "the law holds")
    end subroutine

    subroutine calls_that_do_not_fit_go_to_the_original()
        real(8) :: t(3), q(3)
        type(phasm_call) :: this
        integer :: runs
        call learn(random_flux)
        call flux([0d0, 0.1d0, 0.3d0, 0.6d0], q)
        call check(all(near(q, [0.1d0, 0.2d0, 0.3d0])), "a longer array gets the original's answer")
        call logged('does not pass "t" with its declared type and shape')
        t = 0
        runs = 0
        do while (phasm_run(this, model, [0_8, 0_8, 0_8], q(:2)))
            runs = runs + 1
        end do
        do while (phasm_run(this, model, t, q(1)))
            runs = runs + 1
        end do
        do while (phasm_run(this, model, t))
            runs = runs + 1
        end do
        do while (phasm_run(this, model, t, q(:2), q(3)))
            runs = runs + 1
        end do
        call check(runs == 4, "the original runs for a wrong type, rank or count")
        call counted(PHASM_FALLBACK_BAD_CALL, 5)
    end subroutine

    subroutine random_mixed()
        real(8) :: x(5)
        logical :: negated
        integer(2) :: twice
        complex :: turned
        x = draw(zeros(:5))
        call mixed(real(x(1)), int(9*x(2), 8), x(3) > 0, cmplx(x(4), x(5), 8), negated, twice, &
                   turned)
    end subroutine

    subroutine types_are_inferred()
        logical :: negated
        integer(2) :: twice
        complex :: turned
        call learn(random_mixed)
        call mixed(0.5, -3_8, .false., (0.25d0, 0.125d0), negated, twice, turned)
        call check(negated .and. twice == -6, "a logical and an integer are written")
        call check(abs(turned - (0.375, 0.25)) < 1e-3, "a complex number is written")
        call mixed(0.5, 3_8, .true., (0d0, 0d0), negated, twice, turned)
        call check(.not. negated, "a logical is cleared")
        call counted(PHASM_COUNT_ANSWERED, 2)
    end subroutine

    subroutine random_shift()
        real(8) :: a(12), x(3)
        a = draw([zeros, zeros])
        x = abs(draw(zeros(:3)))
        call shift(1 + int(3*x(1)), 1 + int(2*x(2)), a, 3 + int(3*x(3)))
    end subroutine

    subroutine a_matrix_has_lengths_and_a_leading_dimension()
        real(8) :: a(4, 3), expected(4, 3)
        call learn(random_shift)
        a = 0.5d0
        expected = a
        expected(:2, :2) = reshape([11.5d0, 12.5d0, 21.5d0, 22.5d0], [2, 2])
        call shift(2, 2, a, 4)
        call check(all(near(a, expected)), "only the leading block is written")
        call counted(PHASM_COUNT_ANSWERED, 1)
        call shift(4, 3, a, 4)
        call check(near(a(4, 3), 34.5d0), "a matrix over the maximum gets the original's answer")
        call counted(PHASM_FALLBACK_LENGTH, 1)
    end subroutine

    subroutine random_tilt()
        real(8) :: cube(2, 3, 4)
        cube = 0
        cube = draw(cube)
        call tilt(cube)
    end subroutine

    subroutine an_array_of_rank_three_keeps_its_index_order()
        real(8) :: whole(4, 4, 4), expected(4, 4, 4)
        call learn(random_tilt)
        call check(index(phasm_describe(model, PHASM_FORMAT_TEXT), "(2, 3, 4)") > 0, &
                   "the tensor has the array's shape")
        whole = 0
        whole = draw(whole)/2
        expected = whole
        expected(::2, 2:, :) = whole(::2, 2:, 4:1:-1)
        call tilt(whole(::2, 2:, :))
        call check(all(near(whole, expected)), "a section of it is read and written in order")
        call counted(PHASM_COUNT_ANSWERED, 1)
    end subroutine

    subroutine random_trim()
        real(8) :: x(4), y(3)
        integer :: kept
        x = draw(zeros(:4))
        call trim_last(1 + int(4*abs(draw(0d0))), x, kept, y)
    end subroutine

    subroutine an_output_length_needs_room_for_the_maximum()
        real(8) :: y(3)
        integer :: kept
        call learn(random_trim)
        y = 9
        call trim_last(3, [0.1d0, 0.2d0, 0.3d0], kept, y)
        call check(kept == 2 .and. all(near(y, [0.1d0, 0.2d0, 9d0])), "the model sets the length")
        call counted(PHASM_COUNT_ANSWERED, 1)
        call trim_last(2, [0.1d0, 0.2d0], kept, y(:1))
        call trim_last(3, [0.1d0, 0.2d0], kept, y)
        call counted(PHASM_FALLBACK_BAD_CALL, 2)
    end subroutine

    subroutine random_warm()
        type(column) :: columns(2)
        integer :: i
        do i = 1, 2
            columns(i)%used = 3
            columns(i)%sun = draw(0d0)
            columns(i)%layers%heat = draw(zeros(:3))
        end do
        columns(2)%used = 2
        call warm(columns)
    end subroutine

    subroutine derived_types_nest()
        type(column) :: columns(2)
        call learn(random_warm)
        columns%used = [3, 2]
        columns%sun = [0.25d0, 0.5d0]
        call warm(columns)
        call check(all(near(columns(1)%layers%heat, 0.25d0)), "the first element is written")
        call check(all(near(columns(2)%layers%heat, [0.5d0, 0.5d0, 0d0])), "so is the second")
        call check(all(columns%label == 42), "other components are untouched")
        call counted(PHASM_COUNT_ANSWERED, 1)
    end subroutine

    subroutine random_offset()
        real(8) :: x(3), y
        x = draw(zeros(:3))
        if (x(1) > 0) call offset(x(2), x(3), y)
        if (x(1) <= 0) call offset(x(2), y=y)
    end subroutine

    subroutine an_optional_argument_may_be_absent()
        real(8) :: y(2)
        call learn(random_offset)
        call offset(0.5d0, 0.25d0, y(1))
        call offset(0.5d0, y=y(2))
        call check(all(near(y, [0.75d0, 5.5d0])), "the model knows whether it was passed")
        call counted(PHASM_COUNT_ANSWERED, 2)
    end subroutine

    real(8) function sum_in_common(a, b)
        real(8), intent(in) :: a, b
        real(8) :: total, increment
        common /ledger/ total, increment
        !$omp threadprivate(/ledger/)
        total = a
        increment = b
        call accumulate()
        sum_in_common = total
    end function

    subroutine random_sum()
        real(8) :: x(2)
        x = draw(zeros(:2))
        call check(near(sum_in_common(x(1), x(2)), sum(x)), "capturing keeps the result")
    end subroutine

    subroutine threads_define_once_and_keep_their_own_common_block()
        integer, parameter :: calls = 4000
        integer :: i, wrong
        call learn(random_sum)
        call phasm_free(model)
        call check(phasm_configure("PHASM_CALL_MODE", "infer") == PHASM_OK, "inferring starts")
        wrong = 0
        !$omp parallel do num_threads(4) reduction(+:wrong)
        do i = 1, calls
            if (.not. near(sum_in_common(i*1d-4, -i*2d-4), -i*1d-4)) wrong = wrong + 1
        end do
        call check(wrong == 0, "every thread gets its own answers")
        call counted(PHASM_COUNT_ANSWERED, calls)
    end subroutine

    subroutine descriptions_reach_the_binding()
        character(12), parameter :: words(*) = [character(12) :: "tanh", "0.0625", "1000", "360", &
            "category", "fixed", "float", "affine", "signed_log", '"log"', "change", "77"]
        character(:), allocatable :: json
        integer :: i
        do while (phasm_define(model, "described"))
            call phasm_set_mlp(model, 2, 32, PHASM_TANH)
            call phasm_argument(model, "a", 0d0, PHASM_INOUT)
            call phasm_tolerance(model, "a", 0.0625d0, 0d0)
            call phasm_bounds(model, "a", 1d0, 1d3)
            call phasm_as_log(model, "a")
            call phasm_as_change(model, "a", "a")
            call phasm_argument(model, "b", 0d0, PHASM_IN)
            call phasm_as_type(model, "b", 0.0)
            call phasm_as_affine(model, "b", 2d0, 1d0)
            call phasm_as_signed_log(model, "b", 0.5d0)
            call phasm_as_angle(model, "b", 360d0)
            call phasm_argument(model, "c", 0, PHASM_IN)
            call phasm_as_category(model, "c")
            call phasm_argument(model, "d", 0, PHASM_IN)
            call phasm_fixed(model, "d")
            call phasm_argument(model, "e", 0, PHASM_OUT)
            call phasm_status(model, "e", 77)
        end do
        json = phasm_describe(model, PHASM_FORMAT_JSON)
        do i = 1, size(words)
            call check(index(json, trim(words(i))) > 0, trim(words(i))//" is in "//json)
        end do
    end subroutine

    subroutine bad_bindings_are_refused_with_the_cause()
        character(40), parameter :: causes(*) = [character(40) :: "cannot be a variable", &
            "cannot be a variable", "cannot be a variable", "argument of its own", &
            "argument of its own", "one maximum for each axis", "give it a positive maximum", &
            "more lengths than axes", "must be a matrix", 'there is no variable "k"', "is absent", &
            "one argument too many", "weights of its own shape", "weights of its own shape"]
        integer :: mistake
        do mistake = 1, size(causes)
            do while (phasm_define(model, "bad"))
                call phasm_argument(model, "n", 0, PHASM_INOUT)
                call make_mistake(mistake)
            end do
            call check(.not. c_associated(phasm_handle(model)), "refused: "//causes(mistake))
            call check(index(phasm_last_error(), trim(causes(mistake))) > 0, causes(mistake))
            call phasm_free(model)
        end do
    end subroutine

    subroutine make_mistake(mistake)
        integer, intent(in) :: mistake
        type(column) :: columns(2)
        character(4) :: word
        integer :: i
        word = "text"
        columns(1)%history = zeros
        if (mistake >= 13) call phasm_argument(model, "x", reshape(zeros, [2, 3]), PHASM_INOUT)
        if (mistake == 4 .or. mistake == 5) call phasm_argument(model, "columns", columns)
        select case (mistake)
        case (1); call phasm_argument(model, "x", word, PHASM_IN)
        case (2); call phasm_argument(model, "x", layer(), PHASM_IN)
        case (3); call phasm_argument(model, "x", 0.0_16, PHASM_IN)
        case (4); call phasm_member(model, "x", columns(1)%history, PHASM_IN)
        case (5); call phasm_member(model, "x", columns%sun, PHASM_IN)
        case (6); call phasm_argument(model, "x", zeros, PHASM_IN, maximum=[2, 3])
        case (7); call phasm_argument(model, "x", zeros(:0), PHASM_IN)
        case (8); call phasm_argument(model, "x", zeros, PHASM_IN, length="n,n")
        case (9); call phasm_argument(model, "x", zeros, PHASM_IN, leading="n")
        case (10); call phasm_argument(model, "x", zeros, PHASM_IN, length="k")
        case (11); call phasm_argument(model, "x", direction=PHASM_IN)
        case (12)
            do i = 1, 32
                call phasm_argument(model, repeat("x", i), 0d0, PHASM_IN)
            end do
        case (13); call phasm_conserve(model, "x", "mass", zeros + 1)
        case (14); call phasm_conserve(model, "x", "mass", reshape(zeros + 1, [3, 2]))
        end select
    end subroutine

    subroutine modes_are_set_and_failures_are_returned()
        call random_flux()
        call check(phasm_get_mode(model) == PHASM_MODE_ORIGINAL, "the default mode is original")
        call check(phasm_configure("PHASM_CALL_MODE", "capture") == PHASM_OK, "a mode is set")
        call check(phasm_get_mode(model) == PHASM_MODE_CAPTURE, "it applies at once")
        call check(phasm_flush(model) == PHASM_OK, "flushing works")
        call check(phasm_configure("PHASM_CALL_MODE") == PHASM_OK, "the default is restored")
        call check(phasm_get_mode(model) == PHASM_MODE_ORIGINAL, "which applies at once")
        call check(phasm_train(model) /= PHASM_OK, "training on nothing fails")
        call check(phasm_configure("PHASM_COLOUR", "red") /= PHASM_OK, "so does a wrong setting")
        call check(index(phasm_last_error(), "PHASM_COLOUR") > 0, "the error names it")
    end subroutine

end module

program test_fortran
    use batches, only: run_batch_tests
    use tests
    implicit none
    call run("arrays are answered and sections are copied", &
             arrays_are_answered_and_sections_are_copied)
    call run("sections are captured", sections_are_captured)
    call run("sections and batches are explored", sections_and_batches_are_explored)
    call run("audits see sections and switch off a model that went wrong", &
             audits_see_sections_and_switch_off_a_model_that_went_wrong)
    call run("rows on a device are described as in C", rows_on_a_device_are_described_as_in_c)
    call run("validating and summing up run the original", &
             validating_and_summing_up_run_the_original)
    call run("a law's weights have the shape of the array", &
             a_law_s_weights_have_the_shape_of_the_array)
    call run("calls that do not fit go to the original", calls_that_do_not_fit_go_to_the_original)
    call run("types are inferred", types_are_inferred)
    call run("a matrix has lengths and a leading dimension", &
             a_matrix_has_lengths_and_a_leading_dimension)
    call run("an array of rank three keeps its index order", &
             an_array_of_rank_three_keeps_its_index_order)
    call run("an output length needs room for the maximum", &
             an_output_length_needs_room_for_the_maximum)
    call run("derived types nest", derived_types_nest)
    call run("an optional argument may be absent", an_optional_argument_may_be_absent)
    call run("threads define once and keep their own common block", &
             threads_define_once_and_keep_their_own_common_block)
    call run("descriptions reach the binding", descriptions_reach_the_binding)
    call run("bad bindings are refused with the cause", bad_bindings_are_refused_with_the_cause)
    call run("modes are set and failures are returned", modes_are_set_and_failures_are_returned)
    call run_batch_tests()
end program
