! Describes the network and the variables, as the namesakes in phasm.h do. Part of phasm.f90.

recursive subroutine phasm_set_mlp(model, layers, width, activation)
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: layers, width
    integer, intent(in), optional :: activation
    call c_set_mlp(model%builder, int(layers, c_int), int(width, c_int))
    if (present(activation)) call c_set_activation(model%builder, int(activation, c_int))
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
