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

! Bit i of `gapped` is set if argument i has gaps.
recursive subroutine step_with_copies(this, model, given, gapped)
    type(phasm_call), intent(inout), target :: this
    type(phasm_surrogate), intent(in) :: model
    type(actual), intent(in) :: given(:)
    integer(c_int64_t), intent(in) :: gapped
    type :: copy
        integer(c_int8_t), allocatable :: elements(:, :)
    end type
    type(copy), target :: copies(max_arguments)
    logical :: is_first
    integer :: i, failed
    is_first = this%step == PHASM_DONE
    do i = 1, size(model%arguments)
        if (.not. btest(gapped, i)) cycle
        associate (x => given(i))
            allocate (copies(i)%elements(x%bytes, product(x%axes(:x%rank)%extent)), stat=failed)
        end associate
        if (failed /= 0) then
            call refuse_call(this, model, "there is no memory for a copy of an array section")
            return
        end if
        call move_section(given(i), copies(i)%elements, inwards=.true.)
        this%pointers(i) = c_loc(copies(i)%elements)
    end do
    call step(this, model)
    if (.not. is_first .or. this%step /= PHASM_DONE) return
    do i = 1, size(model%arguments)
        if (btest(gapped, i) .and. model%arguments(i)%is_output) then
            call move_section(given(i), copies(i)%elements, inwards=.false.)
        end if
    end do
end subroutine

recursive subroutine move_section(x, elements, inwards)
    type(actual), intent(in) :: x
    integer(c_int8_t), intent(inout), target :: elements(:, :)
    logical, intent(in) :: inwards
    integer(c_intptr_t) :: address
    integer(word) :: element, rest
    integer :: axis
    do element = 1, size(elements, 2, word)
        address = transfer(x%address, address)
        rest = element - 1
        do axis = 1, x%rank
            address = address + mod(rest, x%axes(axis)%extent)*x%axes(axis)%step
            rest = rest/x%axes(axis)%extent
        end do
        if (inwards) then
            call c_copy(c_loc(elements(1, element)), transfer(address, c_null_ptr), x%bytes)
        else
            call c_copy(transfer(address, c_null_ptr), c_loc(elements(1, element)), x%bytes)
        end if
    end do
end subroutine
