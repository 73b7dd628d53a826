! Describes the network and the variables, as the namesakes in phasm.h do. Part of phasm.f90.

recursive subroutine phasm_set_mlp(model, layers, width, activation)
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: layers, width
    integer, intent(in), optional :: activation
    call c_set_mlp(model%builder, int(layers, c_int), int(width, c_int))
    if (present(activation)) call c_set_activation(model%builder, int(activation, c_int))
end subroutine

recursive subroutine phasm_set_torch_model(model, path, convention)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: path
    character(*), intent(in), optional :: convention
    if (present(convention)) then
        call c_set_torch_model(model%builder, text(path), text(convention))
    else
        call c_set_torch_model(model%builder, text(path), text(''))
    end if
end subroutine

recursive subroutine phasm_tolerance(model, name, absolute, relative)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    real(c_double), intent(in) :: absolute, relative
    type(c_ptr) :: same
    same = c_tolerance(variable(model, name), absolute, relative)
end subroutine

recursive subroutine phasm_bounds(model, name, low, high)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    real(c_double), intent(in) :: low, high
    type(c_ptr) :: same
    same = c_bounds(variable(model, name), low, high)
end subroutine

! `weights` is one number for all the elements, or an array of the variable's shape.
recursive subroutine phasm_conserve(model, name, law, weights)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name, law
    real(c_double), dimension(..), intent(in), target, optional :: weights
    real(c_double), allocatable :: listed(:)
    type(actual) :: given
    type(c_ptr) :: same
    if (present(weights)) then
        call look_at(weights, given)
        call check_weights(model, name, given)
        listed = in_tensor_order(given)
    else
        listed = [1.0_c_double]
    end if
    same = c_conserve(variable(model, name), text(law), listed, size(listed, kind=c_size_t))
end subroutine

! C counts the weights, but could not tell a matrix from its transpose.
recursive subroutine check_weights(model, name, weights)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(actual), intent(in) :: weights
    logical :: agrees
    integer :: i
    agrees = all(weights%axes(:weights%rank)%extent > 0)
    do i = 1, merge(size(model%arguments), 0, weights%rank > 0 .and. c_associated(model%builder))
        associate (argument => model%arguments(i))
            if (argument%name /= name .or. argument%first%rank == 0) cycle
            agrees = agrees .and. weights%rank >= argument%first%rank .and. &
                all(weights%axes(:weights%rank)%extent == argument%counts(:weights%rank))
        end associate
    end do
    if (.not. agrees) call refuse(model, name, "needs one weight, or weights of its own shape")
end subroutine

! The last index runs fastest.
recursive function in_tensor_order(x) result(values)
    type(actual), intent(in) :: x
    real(c_double), allocatable :: values(:)
    type(actual) :: reversed
    integer(c_int8_t), allocatable :: elements(:, :)
    reversed = x
    reversed%axes(:x%rank) = x%axes(x%rank:1:-1)
    allocate (elements(x%bytes, product(max(x%axes(:x%rank)%extent, 0_word))))
    call move_section(reversed, elements, inwards=.true.)
    values = transfer(elements, 0.0_c_double, size(elements, 2))
end function

recursive subroutine phasm_set_total(model, law, total)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: law
    real(c_double), intent(in) :: total
    call c_set_total(model%builder, text(law), total)
end subroutine

recursive subroutine phasm_status(model, name, success)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    integer, intent(in) :: success
    type(c_ptr) :: same
    same = c_status(variable(model, name), int(success, c_long))
end subroutine

recursive subroutine phasm_fixed(model, name)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(c_ptr) :: same
    same = c_fixed(variable(model, name))
end subroutine

! `mold` is any value of the type.
recursive subroutine phasm_as_type(model, name, mold)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(*), dimension(..) :: mold
    type(c_ptr) :: same
    same = c_as_type(variable(model, name), type_of(mold))
end subroutine

recursive subroutine phasm_as_affine(model, name, scale, offset)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    real(c_double), intent(in) :: scale, offset
    type(c_ptr) :: same
    same = c_as_affine(variable(model, name), scale, offset)
end subroutine

recursive subroutine phasm_as_log(model, name)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(c_ptr) :: same
    same = c_as_log(variable(model, name))
end subroutine

recursive subroutine phasm_as_signed_log(model, name, threshold)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    real(c_double), intent(in) :: threshold
    type(c_ptr) :: same
    same = c_as_signed_log(variable(model, name), threshold)
end subroutine

recursive subroutine phasm_as_angle(model, name, period)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    real(c_double), intent(in) :: period
    type(c_ptr) :: same
    same = c_as_angle(variable(model, name), period)
end subroutine

recursive subroutine phasm_as_category(model, name)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name
    type(c_ptr) :: same
    same = c_as_category(variable(model, name))
end subroutine

recursive subroutine phasm_as_change(model, name, input)
    type(phasm_surrogate), intent(in) :: model
    character(*), intent(in) :: name, input
    type(c_ptr) :: same
    same = c_as_change(variable(model, name), variable(model, input))
end subroutine
