! Takes a batch a window of rows at a time. Part of phasm.f90.
!
! A window goes to the batch call of C, with copies of the sections that have gaps within a row. If
! anything about it is doubtful, it is taken by single calls, which name the fault.

recursive subroutine start_batch(this, model, rows)
    type(phasm_batch), intent(inout) :: this
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: rows
    this%way = merge(at_once, undecided, phasm_get_mode(model) == PHASM_MODE_ORIGINAL)
    this%rows = rows
    this%before = 0
    this%last = 0
end subroutine

! Turns the descriptors of whole arguments into those of their first rows. One that has too few
! rows, or whose rows have gaps and no known size, keeps its extra axis and so will not fit.
recursive subroutine split_off_rows(this, model, rows_first)
    type(phasm_batch), intent(inout) :: this
    type(phasm_surrogate), intent(in) :: model
    logical, intent(in), optional :: rows_first
    integer :: i, axis
    this%at = 1
    do i = 1, size(model%arguments)
        this%strides(i) = 0
        if (.not. btest(this%passed, i)) cycle
        associate (x => this%given(i))
            if (x%rank /= model%arguments(i)%first%rank + 1) cycle
            axis = x%rank
            if (present(rows_first)) axis = merge(1, axis, rows_first)
            if (x%axes(axis)%extent >= 0 .and. x%axes(axis)%extent < this%rows) cycle
            if (axis < x%rank .and. x%axes(x%rank)%extent < 0) cycle
            this%strides(i) = x%axes(axis)%step
            x%axes(axis:x%rank - 1) = x%axes(axis + 1:x%rank)
            x%rank = x%rank - 1_c_int8_t
        end associate
    end do
end subroutine

recursive subroutine seek_row(this, model, row)
    type(phasm_batch), intent(inout) :: this
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: row
    integer :: i
    do i = 1, size(model%arguments)
        if (this%strides(i) == 0) cycle
        this%given(i)%address = transfer(transfer(this%given(i)%address, 0_c_intptr_t) &
                                         + (row - this%at)*this%strides(i), c_null_ptr)
    end do
    this%at = row
end subroutine

! Whether the original is to run. Every row up to this%last is done when this is called.
recursive logical function advance_batch(this, model) result(runs)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    runs = .false.
    if (this%way == at_once) then
        runs = this%last < this%rows
        this%first = 1
        this%last = this%rows
        return
    end if
    do while (.not. runs .and. this%before < this%rows)
        if (this%way == undecided) call open_window(this, model)
        if (this%way == singly) then
            runs = advance_singly(this, model)
        else
            runs = advance_in_c(this, model)
        end if
        if (runs) return
        this%before = this%before + this%window
        this%way = undecided
    end do
end function

recursive logical function advance_singly(this, model) result(runs)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    if (this%call%step == PHASM_RUN_LAST) this%call%step = PHASM_DONE
    runs = .false.
    do while (.not. runs)
        if (this%call%step == PHASM_DONE) then
            if (this%last == this%before + this%window) return
            this%last = this%last + 1
            this%first = this%last
        end if
        call seek_row(this, model, this%last)
        call advance(this%call, model, this%given, this%passed)
        runs = this%call%step /= PHASM_DONE
    end do
end function

! The addresses are taken afresh at each step, since an argument may be a copy.
recursive logical function advance_in_c(this, model) result(runs)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    integer :: i, done
    call move_rows(this, model, this%first, this%last, inwards=.true., outputs_only=.true.)
    call seek_row(this, model, this%before + 1)
    do i = 1, size(model%arguments)
        if (btest(this%gapped, i)) then
            this%call%pointers(i) = c_loc(this%copies(i)%elements)
        else if (btest(this%passed, i)) then
            this%call%pointers(i) = this%given(i)%address
        end if
    end do
    done = this%last
    runs = c_batch_next(c_loc(this%state)) /= 0
    this%last = this%before + merge(int(this%state%end), this%window, runs)
    this%first = this%before + merge(int(this%state%first), this%window, runs) + 1
    call move_rows(this, model, done + 1, this%first - 1, inwards=.false., outputs_only=.true.)
end function

! Between the sections with gaps and their copies. A shared one has a single copy, and is no output.
recursive subroutine move_rows(this, model, first, last, inwards, outputs_only)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: first, last
    logical, intent(in) :: inwards, outputs_only
    integer :: i, row
    if (this%gapped == 0) return
    do row = first, last
        call seek_row(this, model, row)
        do i = 1, size(model%arguments)
            if (.not. btest(this%gapped, i)) cycle
            if (outputs_only .and. .not. model%arguments(i)%is_output) cycle
            if (row - this%before > size(this%copies(i)%elements, 3)) cycle
            call move_section(this%given(i), this%copies(i)%elements(:, :, row - this%before), &
                              inwards)
        end do
    end do
end subroutine

recursive subroutine open_window(this, model)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    integer :: fault
    this%way = singly
    this%first = this%before + 1
    call seek_row(this, model, this%first)
    call survey(model, this%given, this%passed, this%call%pointers, this%gapped, fault)
    this%window = window_rows(this, model)
    if (fault > 0 .or. shiftr(this%passed, size(model%arguments) + 1) /= 0) return
    if (phasm_get_mode(model) == PHASM_MODE_EXPLORE) return
    if (.not. copies_are_apart(this, model)) return
    if (.not. every_row_fits(this, model)) return
    if (.not. makes_copies(this, model)) return
    this%way = in_c
    call c_batch_begin(c_loc(this%state), model%built%surrogate, c_loc(this%call%pointers), &
        c_loc(this%c_strides), size(model%arguments, kind=c_size_t), c_null_ptr, &
        int(this%window, c_size_t))
end subroutine

pure integer function window_rows(this, model)
    type(phasm_batch), intent(in) :: this
    type(phasm_surrogate), intent(in) :: model
    integer(word), parameter :: most_copied_bytes = 2_word**20
    integer(word) :: bytes
    integer :: i
    bytes = 0
    do i = 1, size(model%arguments)
        if (.not. btest(this%gapped, i)) cycle
        associate (x => this%given(i))
            bytes = bytes + x%bytes*product(x%axes(:x%rank)%extent)
        end associate
    end do
    window_rows = this%rows - this%before
    if (bytes > 0) window_rows = min(window_rows, int(most_copied_bytes/bytes) + 1)
end function

! Rows differ in this only where an argument gives a length, which must then be known ahead.
recursive logical function every_row_fits(this, model) result(all_fit)
    type(phasm_batch), intent(inout) :: this
    type(phasm_surrogate), intent(in) :: model
    integer(c_int64_t) :: gapped
    integer :: i, row, fault
    logical :: varies
    all_fit = .true.
    varies = .false.
    do i = 1, size(model%arguments)
        if (.not. model%arguments(i)%governs) cycle
        all_fit = all_fit .and. .not. (model%arguments(i)%is_output .and. this%strides(i) == 0)
        varies = varies .or. this%strides(i) /= 0
    end do
    do row = this%before + 2, this%before + this%window
        if (.not. (all_fit .and. varies)) return
        call seek_row(this, model, row)
        call survey(model, this%given, this%passed, this%call%pointers, gapped, fault)
        all_fit = fault == 0
    end do
end function

! A copy would hide from C that a row depends on another.
pure logical function copies_are_apart(this, model) result(apart)
    type(phasm_batch), intent(in) :: this
    type(phasm_surrogate), intent(in) :: model
    integer(c_intptr_t) :: own(2), others(2)
    integer :: i, other
    apart = .true.
    do i = 1, size(model%arguments)
        if (.not. btest(this%gapped, i)) cycle
        if (model%arguments(i)%is_output .and. this%strides(i) == 0) apart = .false.
        own = bounds_in_window(this, i)
        do other = 1, size(model%arguments)
            if (other == i .or. .not. btest(this%passed, other)) cycle
            if (.not. (model%arguments(i)%is_output .or. model%arguments(other)%is_output)) cycle
            others = bounds_in_window(this, other)
            apart = apart .and. (own(2) <= others(1) .or. others(2) <= own(1))
        end do
    end do
end function

! The lowest address of argument i, and that after its highest. The batch is at the window's start.
pure function bounds_in_window(this, i) result(bounds)
    type(phasm_batch), intent(in) :: this
    integer, intent(in) :: i
    integer(c_intptr_t) :: bounds(2)
    integer(word) :: reaches(0:max_rank)
    associate (x => this%given(i))
        reaches = 0
        reaches(0) = (this%window - 1)*this%strides(i)
        reaches(1:x%rank) = max(x%axes(:x%rank)%extent - 1, 0_word)*x%axes(:x%rank)%step
        bounds = transfer(x%address, 0_c_intptr_t) &
                 + [sum(reaches, reaches < 0), sum(reaches, reaches > 0) + x%bytes]
    end associate
end function

recursive logical function makes_copies(this, model) result(made)
    type(phasm_batch), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    integer :: i
    logical :: is_shared
    made = .true.
    do i = 1, size(model%arguments)
        this%c_strides(i) = this%strides(i)
        if (.not. btest(this%gapped, i)) cycle
        is_shared = this%strides(i) == 0
        made = makes_room(this%copies(i), this%given(i), merge(1, this%window, is_shared))
        if (.not. made) return
        if (.not. is_shared) this%c_strides(i) = size(this%copies(i)%elements(:, :, 1), kind=word)
    end do
    call move_rows(this, model, this%before + 1, this%before + this%window, inwards=.true., &
                   outputs_only=.false.)
end function
