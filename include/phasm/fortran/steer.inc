! Modes and counters, as in phasm.h. What can fail returns PHASM_OK or an error. Part of phasm.f90.

recursive integer function phasm_configure(setting, value)
    character(*), intent(in) :: setting
    character(*), intent(in), optional :: value
    if (present(value)) then
        phasm_configure = c_configure(text(setting), text(value))
    else
        phasm_configure = c_configure(text(setting))
    end if
end function

recursive integer function phasm_set_mode(model, mode)
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: mode
    phasm_set_mode = c_set_mode(model%built%surrogate, int(mode, c_int))
end function

recursive integer function phasm_get_mode(model)
    type(phasm_surrogate), intent(in) :: model
    phasm_get_mode = c_get_mode(model%built%surrogate)
end function

recursive integer function phasm_flush(model)
    type(phasm_surrogate), intent(in) :: model
    phasm_flush = c_flush(model%built%surrogate)
end function

recursive integer function phasm_train(model)
    type(phasm_surrogate), intent(in) :: model
    phasm_train = c_train(model%built%surrogate)
end function

recursive integer(c_size_t) function phasm_call_on_device(model, rows)
    type(phasm_surrogate), intent(in) :: model
    type(phasm_device_rows) :: rows ! without an intent, since its arrays are written
    phasm_call_on_device = c_call_on_device(model%built%surrogate, rows)
end function

recursive integer(c_size_t) function phasm_count(model, counter)
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: counter
    phasm_count = c_count(model%built%surrogate, int(counter, c_int))
end function

recursive real(c_double) function phasm_last_score(model)
    type(phasm_surrogate), intent(in) :: model
    phasm_last_score = c_last_score(model%built%surrogate)
end function

recursive function phasm_describe(model, format) result(description)
    type(phasm_surrogate), intent(in) :: model
    integer, intent(in) :: format
    character(:, c_char), allocatable :: description
    integer(c_size_t) :: length
    length = c_describe(model%built%surrogate, int(format, c_int), bytes=0_c_size_t)
    allocate (character(length + 1, c_char) :: description)
    length = c_describe(model%built%surrogate, int(format, c_int), description, length + 1)
    description = description(:length)
end function

recursive function phasm_last_error() result(message)
    character(:, c_char), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    allocate (character(size(letters), c_char) :: message)
    message = transfer(letters, message)
end function

! The phasm_surrogate pointer, for C. Null if the binding is not defined, or was refused.
recursive type(c_ptr) function phasm_handle(model)
    type(phasm_surrogate), intent(in) :: model
    phasm_handle = model%built%surrogate
end function

! Optional. The surrogate can be defined again afterwards.
recursive subroutine phasm_free(model)
    type(phasm_surrogate), intent(inout) :: model
    call c_free(model%built%surrogate)
    model%built = once()
    if (allocated(model%arguments)) deallocate (model%arguments, model%places)
end subroutine
