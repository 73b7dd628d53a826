! The functions of phasm.h and the C library. Part of phasm.f90.
!
! Each has its own interface, since gfortran loses VALUE from a shared one.

interface
    ! C is passed the descriptor of an assumed-rank variable, so this copies that.
    subroutine c_read_descriptor(head, descriptor, bytes) bind(C, name="memcpy")
        import
        type(actual), intent(out) :: head
        type(*), dimension(..), target :: descriptor
        integer(c_size_t), value :: bytes
    end subroutine
    subroutine c_copy(to, from, bytes) bind(C, name="memmove")
        import
        type(c_ptr), value :: to, from
        integer(c_size_t), value :: bytes
    end subroutine
    integer(c_size_t) function c_strlen(string) bind(C, name="strlen")
        import
        type(c_ptr), value :: string
    end function
    integer(c_int) function c_build_step(built, builder) bind(C, name="phasm_build_step")
        import
        type(c_ptr), value :: built, builder
    end function
    type(c_ptr) function c_builder_new(name) bind(C, name="phasm_builder_new")
        import
        character(kind=c_char), intent(in) :: name(*)
    end function
    subroutine c_set_mlp(builder, layers, width) bind(C, name="phasm_set_mlp")
        import
        type(c_ptr), value :: builder
        integer(c_int), value :: layers, width
    end subroutine
    subroutine c_set_activation(builder, activation) bind(C, name="phasm_set_activation")
        import
        type(c_ptr), value :: builder
        integer(c_int), value :: activation
    end subroutine
    subroutine c_set_torch_model(builder, path, convention) bind(C, name="phasm_set_torch_model")
        import
        type(c_ptr), value :: builder
        character(kind=c_char), intent(in) :: path(*), convention(*)
    end subroutine
    type(c_ptr) function c_field(node, name, offset) bind(C, name="phasm_field")
        import
        type(c_ptr), value :: node
        character(kind=c_char), intent(in) :: name(*)
        integer(c_size_t), value :: offset
    end function
    type(c_ptr) function c_array(node, count, stride) bind(C, name="phasm_array")
        import
        type(c_ptr), value :: node
        integer(c_size_t), value :: count, stride
    end function
    type(c_ptr) function c_primitive(node, code, name, direction) &
            bind(C, name="phasm_primitive")
        import
        type(c_ptr), value :: node
        integer(c_int), value :: code
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: direction
    end function
    type(c_ptr) function c_status(variable, success) bind(C, name="phasm_status")
        import
        type(c_ptr), value :: variable
        integer(c_long), value :: success
    end function
    type(c_ptr) function c_as_type(variable, code) bind(C, name="phasm_as_type")
        import
        type(c_ptr), value :: variable
        integer(c_int), value :: code
    end function
    integer(c_int) function c_call_begin(state, surrogate, pointers, count, types) &
            bind(C, name="phasm_call_begin")
        import
        type(c_ptr), value :: state, surrogate, pointers
        integer(c_size_t), value :: count
        type(c_ptr), value :: types
    end function
    subroutine c_batch_begin(state, surrogate, pointers, strides, count, types, rows) &
            bind(C, name="phasm_batch_begin")
        import
        type(c_ptr), value :: state, surrogate, pointers, strides, types
        integer(c_size_t), value :: count, rows
    end subroutine
    integer(c_int) function c_batch_next(state) bind(C, name="phasm_batch_next")
        import
        type(c_ptr), value :: state
    end function
    integer(c_int) function c_configure(setting, value) bind(C, name="phasm_configure")
        import
        character(kind=c_char), intent(in) :: setting(*)
        character(kind=c_char), intent(in), optional :: value(*)
    end function
    integer(c_int) function c_set_mode(surrogate, mode) bind(C, name="phasm_set_mode")
        import
        type(c_ptr), value :: surrogate
        integer(c_int), value :: mode
    end function
    integer(c_size_t) function c_count(surrogate, counter) bind(C, name="phasm_count")
        import
        type(c_ptr), value :: surrogate
        integer(c_int), value :: counter
    end function
    integer(c_size_t) function c_describe(surrogate, format, buffer, bytes) &
            bind(C, name="phasm_describe")
        import
        type(c_ptr), value :: surrogate
        integer(c_int), value :: format
        character(kind=c_char), optional :: buffer(*)
        integer(c_size_t), value :: bytes
    end function
    type(c_ptr) function c_last_error() bind(C, name="phasm_last_error")
        import
    end function
    subroutine c_free(surrogate) bind(C, name="phasm_free")
        import
        type(c_ptr), value :: surrogate
    end subroutine
    integer(c_int) function c_get_mode(handle) bind(C, name="phasm_get_mode")
        import
        type(c_ptr), value :: handle
    end function
    integer(c_int) function c_flush(handle) bind(C, name="phasm_flush")
        import
        type(c_ptr), value :: handle
    end function
    integer(c_size_t) function c_call_on_device(handle, rows) bind(C, name="phasm_call_on_device")
        import
        type(c_ptr), value :: handle
        type(phasm_device_rows) :: rows
    end function
    integer(c_int) function c_train(handle) bind(C, name="phasm_train")
        import
        type(c_ptr), value :: handle
    end function
    integer(c_int) function c_call_next(handle) bind(C, name="phasm_call_next")
        import
        type(c_ptr), value :: handle
    end function
    type(c_ptr) function c_local(handle, name) bind(C, name="phasm_local")
        import
        type(c_ptr), value :: handle
        character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_optional(handle, name) bind(C, name="phasm_optional")
        import
        type(c_ptr), value :: handle
        character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_find_variable(handle, name) bind(C, name="phasm_find_variable")
        import
        type(c_ptr), value :: handle
        character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_length(first, second) bind(C, name="phasm_length")
        import
        type(c_ptr), value :: first, second
    end function
    type(c_ptr) function c_stride(first, second) bind(C, name="phasm_stride")
        import
        type(c_ptr), value :: first, second
    end function
    type(c_ptr) function c_as_change(first, second) bind(C, name="phasm_as_change")
        import
        type(c_ptr), value :: first, second
    end function
    type(c_ptr) function c_fixed(variable) bind(C, name="phasm_fixed")
        import
        type(c_ptr), value :: variable
    end function
    type(c_ptr) function c_as_log(variable) bind(C, name="phasm_as_log")
        import
        type(c_ptr), value :: variable
    end function
    type(c_ptr) function c_as_category(variable) bind(C, name="phasm_as_category")
        import
        type(c_ptr), value :: variable
    end function
    type(c_ptr) function c_as_signed_log(variable, number) bind(C, name="phasm_as_signed_log")
        import
        type(c_ptr), value :: variable
        real(c_double), value :: number
    end function
    type(c_ptr) function c_as_angle(variable, number) bind(C, name="phasm_as_angle")
        import
        type(c_ptr), value :: variable
        real(c_double), value :: number
    end function
    type(c_ptr) function c_tolerance(variable, first, second) bind(C, name="phasm_tolerance")
        import
        type(c_ptr), value :: variable
        real(c_double), value :: first, second
    end function
    type(c_ptr) function c_bounds(variable, first, second) bind(C, name="phasm_bounds")
        import
        type(c_ptr), value :: variable
        real(c_double), value :: first, second
    end function
    type(c_ptr) function c_conserve(variable, law, weights, count) bind(C, name="phasm_conserve")
        import
        type(c_ptr), value :: variable
        character(kind=c_char), intent(in) :: law(*)
        real(c_double), intent(in) :: weights(*)
        integer(c_size_t), value :: count
    end function
    subroutine c_set_total(builder, law, total) bind(C, name="phasm_set_total")
        import
        type(c_ptr), value :: builder
        character(kind=c_char), intent(in) :: law(*)
        real(c_double), value :: total
    end subroutine
    real(c_double) function c_last_score(handle) bind(C, name="phasm_last_score")
        import
        type(c_ptr), value :: handle
    end function
    type(c_ptr) function c_as_affine(variable, first, second) bind(C, name="phasm_as_affine")
        import
        type(c_ptr), value :: variable
        real(c_double), value :: first, second
    end function
    subroutine c_refuse_binding(handle, reason) bind(C, name="phasm_refuse_binding")
        import
        type(c_ptr), value :: handle
        character(kind=c_char), intent(in) :: reason(*)
    end subroutine
    subroutine c_refuse_call(handle, reason) bind(C, name="phasm_refuse_call")
        import
        type(c_ptr), value :: handle
        character(kind=c_char), intent(in) :: reason(*)
    end subroutine
end interface
