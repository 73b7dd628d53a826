! Turns Fortran variables into a binding. Part of phasm.f90.

! The body of `do while (phasm_define(...))` runs once, in one thread, and must not be left.
recursive logical function phasm_define(model, name)
    type(phasm_surrogate), intent(inout), target :: model
    character(*), intent(in) :: name
    phasm_define = c_build_step(c_loc(model%built), c_loc(model%builder)) /= 0
    if (.not. phasm_define) return
    model%builder = c_builder_new(text(name))
    allocate (model%arguments(0), model%places(0))
    if (.not. descriptors_are_known()) then
        call refuse(model, name, "cannot be defined: this compiler's descriptors are not known")
    end if
end function

! The standard leaves the order of a descriptor's members to the compiler.
recursive logical function descriptors_are_known() result(known)
    real(c_double), target :: sample(5)
    type(actual) :: seen
    sample = 0
    call look_at(sample(::2), seen)
    known = all([type_of(sample), type_of(0_c_int64_t)] == [PHASM_DOUBLE, PHASM_INT64])
    known = known .and. seen%rank == 1 .and. seen%axes(1)%extent == 3 .and. &
        seen%axes(1)%step == 2*c_sizeof(sample(1))
end function

! Declares the next argument of phasm_run, with the type and shape that `x` has now.
!   direction  left out for a derived type, whose variables phasm_member declares
!   length     for each axis, an integer variable that holds its length, or ":", as in "m,n"
!   maximum    the largest shape, where that is not the shape of `x`
!   leading    an earlier argument that holds the first extent, where that varies
!   presence   a new input that says whether an OPTIONAL argument was passed
recursive subroutine phasm_argument(model, name, x, direction, length, maximum, leading, &
                                    presence)
    type(phasm_surrogate), intent(inout) :: model
    character(*), intent(in) :: name
    type(*), dimension(..), target, optional :: x
    integer, intent(in), optional :: direction, maximum(:)
    character(*), intent(in), optional :: length, leading, presence
    type(declaration) :: new
    type(c_ptr) :: node
    integer :: i
    if (.not. c_associated(model%builder)) return
    if (.not. present(x)) then
        call refuse(model, name, "is absent; declare it with a variable of its type and shape")
        return
    else if (size(model%arguments) == max_arguments) then
        call refuse(model, name, "is one argument too many; gather some in a derived type")
    end if
    call measure(model, name, x, maximum, new)
    node = c_local(model%builder, text(name))
    new%may_be_absent = present(presence)
    if (present(presence)) node = c_optional(node, text(presence))
    if (present(leading)) then
        new%leading = position_of(model, leading)
        if (new%leading == unseen .or. rank(x) < 2) call refuse(model, name, &
            "must be a matrix to have a leading dimension, and that an earlier integer input")
    end if
    call declare(model, node, size(model%arguments) + 1, new, x, direction, length)
    do i = 1, size(model%arguments)
        if (any([new%lengths, new%leading] == i)) model%arguments(i)%governs = .true.
    end do
    model%arguments = [model%arguments, new]
end subroutine

! Declares a component of a derived type that is declared already. For an array of that type,
! name the component of its first element, which stands for that of every element.
recursive subroutine phasm_member(model, name, x, direction, length)
    type(phasm_surrogate), intent(inout) :: model
    character(*), intent(in) :: name
    type(*), dimension(..), target :: x
    integer, intent(in), optional :: direction
    character(*), intent(in), optional :: length
    type(declaration) :: new
    integer(c_intptr_t) :: offset, bytes
    integer :: i, owner
    if (.not. c_associated(model%builder)) return
    call measure(model, name, x, new=new)
    bytes = int(new%first%bytes, c_intptr_t) * size(x, kind=c_intptr_t)
    do i = size(model%places), 1, -1
        offset = transfer(new%first%address, offset) - model%places(i)%start
        if (offset < 0 .or. offset + bytes > model%places(i)%bytes .or. has_gaps(new%first)) cycle
        owner = model%places(i)%argument
        call declare(model, c_field(model%places(i)%node, text(name), int(offset, c_size_t)), &
                     owner, new, x, direction, length)
        if (new%is_output) model%arguments(owner)%is_output = .true.
        return
    end do
    call refuse(model, name, "is not inside the first element of a derived type; " &
                //"make an allocatable or pointer component an argument of its own")
end subroutine

recursive subroutine measure(model, name, x, maximum, new)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(*), dimension(..), target :: x
    integer, intent(in), optional :: maximum(:)
    type(declaration), intent(inout) :: new
    new%name = name
    call look_at(x, new%first)
    new%counts(:rank(x)) = new%first%axes(:rank(x))%extent
    if (present(maximum)) then
        if (size(maximum) == rank(x)) then
            new%counts(:rank(x)) = maximum
        else
            call refuse(model, name, "needs one maximum for each axis")
        end if
    end if
    if (any(new%counts(:rank(x)) < 1)) then
        call refuse(model, name, "is empty or of assumed size; give it a positive maximum")
    end if
end subroutine

! Adds the axes below `parent`, so that x(i, j) is element [i - 1, j - 1], and then the leaf.
recursive subroutine declare(model, parent, argument, new, x, direction, length)
    type(phasm_surrogate), intent(inout) :: model
    type(c_ptr), value :: parent
    integer, intent(in) :: argument
    type(declaration), intent(inout) :: new
    type(*), dimension(..) :: x
    integer, intent(in), optional :: direction
    character(*), intent(in), optional :: length
    type(c_ptr) :: node
    integer(c_size_t) :: stride
    integer :: axis
    node = parent
    stride = new%first%bytes
    do axis = 1, rank(x)
        node = c_array(node, int(new%counts(axis), c_size_t), stride)
        if (axis > 1 .and. new%leading > 0) then
            node = c_stride(node, variable(model, model%arguments(new%leading)%name))
        end if
        if (axis > 1 .or. new%leading == 0) stride = stride * new%first%axes(axis)%extent
        if (.not. present(length)) cycle
        if (item(length, axis) == ":") cycle
        node = c_length(node, variable(model, item(length, axis)))
        new%lengths(axis) = position_of(model, item(length, axis))
    end do
    if (present(length)) then
        if (item(length, rank(x) + 1) /= "") then
            call refuse(model, new%name, "has more lengths than axes")
        end if
    end if
    if (present(direction)) then
        call add_leaf(model, node, new, x, direction)
    else
        model%places = [model%places, place(node, argument, &
            transfer(new%first%address, 0_c_intptr_t), new%first%bytes)]
    end if
end subroutine

recursive subroutine add_leaf(model, node, new, x, direction)
    type(phasm_surrogate), intent(in) :: model
    type(c_ptr), intent(in) :: node
    type(declaration), intent(inout) :: new
    type(*), dimension(..) :: x
    integer, intent(in) :: direction
    type(c_ptr) :: leaf
    integer(c_int) :: code
    code = type_of(x)
    if (code == 0) call refuse(model, new%name, &
        "is of a type or kind that cannot be a variable; for a derived type, give no direction")
    leaf = c_primitive(node, code, text(new%name), int(direction, c_int))
    ! The model then writes only the bits that this compiler has used for true and false.
    if (is_logical(x)) leaf = c_as_category(leaf)
    new%is_output = direction /= PHASM_IN
    new%is_integer_input = rank(x) == 0 .and. direction /= PHASM_OUT .and. &
        .not. new%may_be_absent .and. any(code == [PHASM_INT32, PHASM_INT64])
end subroutine

! The phasm_type of `x`, or 0.
recursive integer(c_int) function type_of(x)
    type(*), dimension(..) :: x
    integer(c_int), parameter :: types(*) = [PHASM_DOUBLE, PHASM_FLOAT, PHASM_INT16, &
        PHASM_INT32, PHASM_INT64, PHASM_COMPLEX_DOUBLE, PHASM_COMPLEX_FLOAT, PHASM_BOOL, &
        merge(PHASM_INT64, PHASM_INT32, storage_size(.true.) == 64)]
    logical :: matches(size(types))
    matches = [alike(x, 0.0_c_double), alike(x, 0.0_c_float), alike(x, 0_c_int16_t), &
        alike(x, 0_c_int32_t), alike(x, 0_c_int64_t), alike(x, cmplx(0, kind=c_double)), &
        alike(x, cmplx(0, kind=c_float)), alike(x, .true._c_bool), is_logical(x)]
    type_of = merge(sum(types, matches), 0_c_int, count(matches) == 1)
end function

recursive logical function is_logical(x)
    type(*), dimension(..) :: x
    is_logical = alike(x, .true.)
end function

recursive logical function alike(x, y)
    type(*), dimension(..) :: x, y
    type(actual) :: of_x, of_y
    call look_at(x, of_x)
    call look_at(y, of_y)
    alike = same_type(of_x, of_y)
end function

recursive integer function position_of(model, name)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    do position_of = 1, size(model%arguments)
        associate (argument => model%arguments(position_of))
            if (argument%name == name .and. argument%is_integer_input) return
        end associate
    end do
    position_of = unseen
end function

! One item of a list with commas; blank past its end.
recursive character(max_name) function item(list, position)
    character(*), intent(in) :: list
    integer, intent(in) :: position
    integer :: start, i
    start = 1
    do i = 2, position
        start = min(start + index(list(start:)//",", ","), len(list) + 1)
    end do
    item = adjustl(list(start:start + index(list(start:)//",", ",") - 2))
end function

recursive subroutine refuse(model, name, reason)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name, reason
    call c_refuse_binding(model%builder, text('"'//trim(name)//'" '//reason))
end subroutine

recursive type(c_ptr) function variable(model, name)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    variable = c_find_variable(model%builder, text(name))
end function

pure recursive function text(string)
    character(*), intent(in) :: string
    character(len_trim(string) + 1, c_char) :: text
    text = trim(string)//c_null_char
end function
