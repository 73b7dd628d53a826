! Passes C a contiguous copy of a section with gaps. Part of phasm.f90.
!
! The CONTIGUOUS attribute would not do: with it gfortran copies every assumed-shape array, and
! writes back even to a constant one.

pure logical function has_gaps(x)
    type(actual), intent(in) :: x
    integer(word) :: packed
    integer :: axis
    has_gaps = .false.
    packed = x%bytes
    do axis = 1, x%rank
        has_gaps = has_gaps .or. (x%axes(axis)%extent > 1 .and. x%axes(axis)%step /= packed)
        packed = packed*x%axes(axis)%extent
    end do
    has_gaps = has_gaps .and. packed > 0
end function

! Whether the address lies in one of the argument's elements.
pure logical function holds(x, address)
    type(actual), intent(in) :: x
    integer(c_intptr_t), intent(in) :: address
    integer(word) :: offset, last, stride
    integer :: axis
    offset = address - transfer(x%address, address)
    do axis = 1, x%rank
        offset = offset - min(0_word, max(x%axes(axis)%extent - 1, 0_word)*x%axes(axis)%step)
    end do
    do axis = x%rank, 1, -1
        last = x%axes(axis)%extent - 1
        stride = abs(x%axes(axis)%step)
        if (last > 0 .and. offset > 0) offset = offset - min(offset/stride, last)*stride
    end do
    holds = offset >= 0 .and. offset < x%bytes .and. all(x%axes(:x%rank)%extent /= 0)
end function

pure integer(c_intptr_t) function element_address(x, element) result(address)
    type(actual), intent(in) :: x
    integer(word), intent(in) :: element
    integer(word) :: rest
    integer :: axis
    address = transfer(x%address, address)
    rest = element - 1
    do axis = 1, x%rank
        address = address + mod(rest, x%axes(axis)%extent)*x%axes(axis)%step
        rest = rest/x%axes(axis)%extent
    end do
end function

! A copy would hide from C that argument i shares elements with another, and would overwrite them.
pure logical function overlaps_another(model, given, i) result(overlaps)
    type(phasm_surrogate), intent(in) :: model
    type(actual), intent(in) :: given(:)
    integer, intent(in) :: i
    integer(word) :: element
    integer :: other
    overlaps = .false.
    do other = 1, size(model%arguments)
        if (other == i) cycle
        if (.not. (model%arguments(i)%is_output .or. model%arguments(other)%is_output)) cycle
        overlaps = overlaps .or. holds(given(i), transfer(given(other)%address, 0_c_intptr_t))
        do element = 1, product(given(i)%axes(:given(i)%rank)%extent)
            overlaps = overlaps .or. holds(given(other), element_address(given(i), element))
        end do
    end do
end function

! Bit i of `gapped` is set if argument i has gaps.
recursive subroutine step_with_copies(this, model, given, gapped)
    type(phasm_call), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    type(actual), intent(in) :: given(:)
    integer(c_int64_t), intent(in) :: gapped
    type(copy), target :: copies(max_arguments)
    logical :: is_first
    integer :: i
    is_first = this%step == PHASM_DONE
    do i = 1, size(model%arguments)
        if (.not. btest(gapped, i)) cycle
        if (is_first .and. overlaps_another(model, given, i)) then
            call refuse_call(this, model, "an array section with gaps overlaps another argument")
            return
        end if
        if (.not. makes_room(copies(i), given(i), 1)) then
            call refuse_call(this, model, "there is no memory for a copy of an array section")
            return
        end if
        call move_section(given(i), copies(i)%elements(:, :, 1), inwards=.true.)
        this%pointers(i) = c_loc(copies(i)%elements)
    end do
    call step(this, model)
    if (phasm_get_mode(model) == PHASM_MODE_EXPLORE) then
        do i = 1, size(model%arguments)
            if (btest(gapped, i)) call store_changes(given(i), copies(i)%elements(:, :, 1))
        end do
    end if
    if (.not. is_first .or. this%step /= PHASM_DONE) return
    do i = 1, size(model%arguments)
        if (btest(gapped, i) .and. model%arguments(i)%is_output) then
            call move_section(given(i), copies(i)%elements(:, :, 1), inwards=.false.)
        end if
    end do
end subroutine

! Exploring writes inputs too. Those that it leaves alone may be constants.
recursive subroutine store_changes(x, elements)
    type(actual), intent(in) :: x
    integer(c_int8_t), intent(in) :: elements(:, :)
    integer(c_int8_t), pointer :: bytes(:)
    integer(word) :: element
    do element = 1, size(elements, 2, word)
        call c_f_pointer(transfer(element_address(x, element), c_null_ptr), bytes, [x%bytes])
        if (any(bytes /= elements(:, element))) bytes = elements(:, element)
    end do
end subroutine

recursive logical function makes_room(room, x, rows)
    type(copy), intent(out) :: room
    type(actual), intent(in) :: x
    integer, intent(in) :: rows
    integer :: failed
    allocate (room%elements(x%bytes, product(x%axes(:x%rank)%extent), rows), stat=failed)
    makes_room = failed == 0
end function

recursive subroutine move_section(x, elements, inwards)
    type(actual), intent(in) :: x
    integer(c_int8_t), intent(inout), target :: elements(:, :)
    logical, intent(in) :: inwards
    integer(c_intptr_t) :: address
    integer(word) :: element, line_end
    address = 0
    line_end = 0
    do element = 1, size(elements, 2, word)
        address = address + x%axes(1)%step
        if (element > line_end) then
            address = element_address(x, element)
            line_end = line_end + x%axes(1)%extent
        end if
        if (inwards) then
            call c_copy(c_loc(elements(1, element)), transfer(address, c_null_ptr), x%bytes)
        else
            call c_copy(transfer(address, c_null_ptr), c_loc(elements(1, element)), x%bytes)
        end if
    end do
end subroutine
