! phasm for Fortran 2018, over the C API. Compile this file where it lies, and link -lphasm.
!
!     subroutine flux(t, q)
!         use phasm
!         real(8) :: t(3), q
!         type(phasm_surrogate), save :: model
!         type(phasm_call) :: this
!         do while (phasm_define(model, "flux"))
!             call phasm_argument(model, "t", t, PHASM_IN)
!             call phasm_argument(model, "q", q, PHASM_OUT)
!         end do
!         do while (phasm_run(this, model, t, q))
!             call flux_original(t, q)
!         end do
!     end subroutine
!
! Every variable, COMMON or not, is an argument of phasm_run, and is read and written only during
! it. So the compiler knows what may change, and nothing needs the TARGET attribute.
module phasm
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: phasm_define, phasm_argument, phasm_member, phasm_run, phasm_free, phasm_handle
    public :: phasm_run_batch, phasm_set_mlp, phasm_set_torch_model
    public :: phasm_tolerance, phasm_bounds, phasm_status, phasm_fixed
    public :: phasm_as_type, phasm_as_affine, phasm_as_log, phasm_as_signed_log, phasm_as_angle
    public :: phasm_as_category, phasm_as_change, phasm_conserve, phasm_set_total
    public :: phasm_configure, phasm_set_mode, phasm_get_mode, phasm_flush, phasm_train
    public :: phasm_call_on_device
    public :: phasm_count, phasm_last_score, phasm_describe, phasm_last_error

    ! phasm.h describes these.
    integer, parameter, public :: PHASM_OK = 0, PHASM_ERROR_ARGUMENT = 1, PHASM_ERROR_MEMORY = 2, &
        PHASM_ERROR_BINDING = 3, PHASM_ERROR_FILE = 4, PHASM_ERROR_FORMAT = 5, &
        PHASM_ERROR_BACKEND = 6, PHASM_ERROR_TRAINING = 7, PHASM_ERROR_OVERRIDDEN = 8
    integer, parameter, public :: PHASM_IN = 1, PHASM_OUT = 2, PHASM_INOUT = 3, &
        PHASM_LINEAR = 0, PHASM_SILU = 1, PHASM_TANH = 2, PHASM_RELU = 3, PHASM_GELU = 4, &
        PHASM_SIGMOID = 5, PHASM_MODE_ORIGINAL = 0, PHASM_MODE_CAPTURE = 1, PHASM_MODE_TRAIN = 2, &
        PHASM_MODE_INFER = 3, PHASM_MODE_VALIDATE = 4, PHASM_MODE_SUMMARY = 5, &
        PHASM_MODE_EXPLORE = 6, PHASM_MODE_ADAPT = 7, &
        PHASM_FORMAT_TEXT = 0, PHASM_FORMAT_GRAPHVIZ = 1, PHASM_FORMAT_JSON = 2
    integer, parameter, public :: PHASM_COUNT_CALLS = 0, PHASM_COUNT_ANSWERED = 1, &
        PHASM_COUNT_FALLBACKS = 2, PHASM_COUNT_CAPTURED = 3, PHASM_COUNT_THINNED = 4, &
        PHASM_COUNT_UNRECORDED = 5, PHASM_COUNT_AUDITED = 6, PHASM_COUNT_OUT_OF_TOLERANCE = 7, &
        PHASM_COUNT_OBSERVED = 8, PHASM_COUNT_SAMPLES = 9, PHASM_COUNT_SAMPLES_LOST = 10, &
        PHASM_FALLBACK_NO_MODEL = 16, PHASM_FALLBACK_BAD_CALL = 17, &
        PHASM_FALLBACK_BOUNDS = 18, PHASM_FALLBACK_RANGE = 19, &
        PHASM_FALLBACK_INPUT_NOT_FINITE = 20, PHASM_FALLBACK_OUTPUT_NOT_FINITE = 21, &
        PHASM_FALLBACK_OUTPUT_UNFIT = 22, PHASM_FALLBACK_NULL = 23, PHASM_FALLBACK_LENGTH = 24, &
        PHASM_FALLBACK_CATEGORY = 25, PHASM_FALLBACK_FIXED = 26, PHASM_FALLBACK_ALIASING = 27, &
        PHASM_FALLBACK_UNCERTAIN = 28, PHASM_FALLBACK_SWITCHED_OFF = 29
    integer(c_int), parameter :: PHASM_DONE = 0, PHASM_RUN_LAST = 2, PHASM_BOOL = 1, &
        PHASM_INT16 = 3, PHASM_INT32 = 4, PHASM_INT64 = 5, PHASM_COMPLEX_FLOAT = 13, &
        PHASM_COMPLEX_DOUBLE = 14
    integer(c_int), parameter, public :: PHASM_FLOAT = 10, PHASM_DOUBLE = 11

    integer, parameter :: max_arguments = 32, max_rank = 15, max_name = 100
    integer, parameter :: word = c_ptrdiff_t

    type, bind(C) :: dimension
        integer(word) :: lower, extent, step ! the last extent of an assumed-size array is negative
    end type

    ! A variable as it was passed: its C descriptor. `kind` is only compared with another's.
    integer, parameter :: head_bytes = storage_size(0_word)/4 + 8
    type, bind(C) :: actual
        type(c_ptr) :: address
        integer(c_size_t) :: bytes ! of one element
        integer(c_int) :: version
        integer(c_int8_t) :: rank, kind(3)
        type(dimension) :: axes(max_rank)
    end type

    ! What a call's argument must be. A length or leading dimension is an argument's position;
    ! 0 is none, and `unseen` a length that cannot be read before the call.
    integer, parameter :: unseen = -1
    type :: declaration
        character(max_name) :: name = ""
        type(actual) :: first
        integer(word) :: counts(max_rank) = 0
        integer :: lengths(max_rank) = 0, leading = 0
        logical :: is_output = .false., is_integer_input = .false., may_be_absent = .false.
        logical :: governs = .false. ! it is the length or leading dimension of another
    end type

    ! The first element of a derived type that members may lie in.
    type :: place
        type(c_ptr) :: node
        integer :: argument
        integer(c_intptr_t) :: start, bytes
    end type

    type, bind(C) :: once
        type(c_ptr) :: surrogate = c_null_ptr
        integer(c_int) :: state = 0
        type(c_ptr) :: reserved(2) = c_null_ptr
    end type

    ! Give it the SAVE attribute, or keep it in a module. Threads share it.
    type, public :: phasm_surrogate
        private
        type(once) :: built
        type(c_ptr) :: builder = c_null_ptr
        type(declaration), allocatable :: arguments(:)
        type(place), allocatable :: places(:)
    end type

    ! One call's state: a local variable of the wrapper, without SAVE.
    type, public :: phasm_call
        private
        integer(c_int) :: step = PHASM_DONE
        type(c_ptr) :: state(16), pointers(max_arguments)
    end type

    ! A contiguous copy of a section with gaps, in each of some rows.
    type :: copy
        integer(c_int8_t), allocatable :: elements(:, :, :)
    end type

    type, bind(C) :: c_batch
        integer(c_size_t) :: first, end
        type(c_ptr) :: opaque(126)
    end type

    ! How a batch takes its present window of rows.
    integer, parameter :: unstarted = 0, at_once = 1, undecided = 2, singly = 3, in_c = 4

    ! One batch's state: a local variable, without SAVE. The descriptors lie here, since the library
    ! would take a call that began lower on the stack than one nested in it for abandoned.
    type, public :: phasm_batch
        private
        integer, public :: first = 1, last = 0 ! the rows that the original is to run on
        integer :: way = unstarted
        integer :: rows
        integer :: before, window ! the numbers of rows before the window, and in it
        integer(c_int64_t) :: passed, gapped
        type(actual) :: given(max_arguments) ! in the row `at`
        integer :: at
        integer(word) :: strides(max_arguments) ! from row to row, in bytes
        integer(word) :: c_strides(max_arguments) ! the same, in what C sees
        type(phasm_call) :: call
        type(c_batch) :: state
        type(copy) :: copies(max_arguments)
    end type

    ! Arrays on a GPU, as inputs(input_width, count), outputs(output_width, count), refusals(count).
    type, bind(C), public :: phasm_device_rows
        integer(c_size_t) :: count
        integer(c_int) :: type
        type(c_ptr) :: inputs
        integer(c_size_t) :: input_width
        type(c_ptr) :: outputs
        integer(c_size_t) :: output_width
        type(c_ptr) :: refusals
        type(c_ptr) :: reserved(8) = c_null_ptr
    end type

    include "fortran/c_api.inc"

contains

    include "fortran/batch.inc"
    include "fortran/define.inc"
    include "fortran/describe.inc"
    include "fortran/sections.inc"
    include "fortran/steer.inc"

    ! The body of `do while (phasm_run(...))` is the original, and runs when the mode asks for it.
    ! The arguments follow in the order declared.
    recursive logical function phasm_run(this, model, &
            a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, &
            a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32)
        type(phasm_call), intent(inout), target :: this
        type(phasm_surrogate), intent(in) :: model
        type(*), dimension(..), target, optional :: &
            a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, &
            a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32
        type(actual) :: given(max_arguments)
        integer(c_int64_t) :: passed
        logical :: bypassed
        bypassed = .false.
        if (this%step == PHASM_DONE) bypassed = phasm_get_mode(model) == PHASM_MODE_ORIGINAL
        if (this%step == PHASM_RUN_LAST) then
            this%step = PHASM_DONE
        else if (bypassed) then
            this%step = PHASM_RUN_LAST
        else
            include "fortran/take.inc"
            call advance(this, model, given, passed)
        end if
        phasm_run = this%step /= PHASM_DONE
    end function

    ! As a phasm_run for each of `rows` rows. The body of the loop is the original, on the rows from
    ! batch%first to batch%last. An argument with its declared rank is shared by all the rows. Any
    ! other has one more axis, for the rows: its last, or with `rows_first` its first.
    recursive logical function phasm_run_batch(batch, model, rows, &
            a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, &
            a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, rows_first)
        type(phasm_batch), intent(inout), target :: batch
        type(phasm_surrogate), intent(in) :: model
        integer, intent(in) :: rows
        type(*), dimension(..), target, optional :: &
            a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, &
            a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32
        logical, intent(in), optional :: rows_first
        if (batch%way == unstarted) call start_batch(batch, model, rows)
        if (batch%way /= at_once) then
            associate (given => batch%given, passed => batch%passed)
                include "fortran/take.inc"
            end associate
            call split_off_rows(batch, model, rows_first)
        end if
        phasm_run_batch = advance_batch(batch, model)
        if (.not. phasm_run_batch) batch%way = unstarted
    end function

    recursive subroutine take(x, position, given, passed)
        type(*), dimension(..), target :: x
        integer, intent(in) :: position
        type(actual), intent(inout) :: given(max_arguments)
        integer(c_int64_t), intent(inout) :: passed
        passed = ibset(passed, position)
        call look_at(x, given(position))
    end subroutine

    recursive subroutine look_at(x, seen)
        type(*), dimension(..), target :: x
        type(actual), intent(out) :: seen
        call c_read_descriptor(seen, x, head_bytes + rank(x)*c_sizeof(seen%axes(1)))
    end subroutine

    pure logical function same_type(x, y)
        type(actual), intent(in) :: x, y
        same_type = x%bytes == y%bytes .and. all(x%kind == y%kind)
    end function

    ! The addresses are taken afresh at each step, since an argument may be a copy.
    recursive subroutine advance(this, model, given, passed)
        type(phasm_call), intent(inout), target :: this
        type(phasm_surrogate), intent(in) :: model
        type(actual), intent(in) :: given(:)
        integer(c_int64_t), intent(in) :: passed
        integer :: fault
        integer(c_int64_t) :: gapped
        call survey(model, given, passed, this%pointers, gapped, fault)
        if (fault > 0) then
            call refuse_call(this, model, 'a call does not pass "' &
                //trim(model%arguments(fault)%name)//'" with its declared type and shape; check ' &
                //"the order, and give an array that varies its length and leading dimension")
        else if (shiftr(passed, size(model%arguments) + 1) /= 0) then
            call refuse_call(this, model, "a call passes more arguments than are declared; pass " &
                //"one for each, in the order declared")
        else if (gapped /= 0) then
            call step_with_copies(this, model, given, gapped)
        else
            call step(this, model)
        end if
    end subroutine

    ! Bit i of `gapped` is set if argument i has gaps. `fault` is the first that does not fit, or 0.
    recursive subroutine survey(model, given, passed, pointers, gapped, fault)
        type(phasm_surrogate), intent(in) :: model
        type(actual), intent(in) :: given(:)
        integer(c_int64_t), intent(in) :: passed
        type(c_ptr), intent(inout) :: pointers(max_arguments)
        integer(c_int64_t), intent(out) :: gapped
        integer, intent(out) :: fault
        gapped = 0
        do fault = 1, size(model%arguments)
            pointers(fault) = c_null_ptr
            if (btest(passed, fault)) then
                pointers(fault) = given(fault)%address
                if (.not. fits(model%arguments(fault), given(fault), given)) return
                if (has_gaps(given(fault))) gapped = ibset(gapped, fault)
            else if (.not. model%arguments(fault)%may_be_absent) then
                return
            end if
        end do
        fault = 0
    end subroutine

    recursive subroutine step(this, model)
        type(phasm_call), intent(inout), target :: this
        type(phasm_surrogate), intent(in) :: model
        if (this%step == PHASM_DONE) then
            this%step = c_call_begin(c_loc(this%state), model%built%surrogate, &
                c_loc(this%pointers), size(model%arguments, kind=c_size_t), c_null_ptr)
        else
            this%step = c_call_next(c_loc(this%state))
        end if
    end subroutine

    ! Whether the argument has its declared type and layout, and holds all that a call will touch.
    recursive logical function fits(declared, x, given)
        type(declaration), intent(in) :: declared
        type(actual), intent(in) :: x, given(:)
        integer(word) :: needed
        integer :: axis
        fits = x%rank == declared%first%rank .and. same_type(x, declared%first)
        do axis = 1, x%rank
            if (.not. fits .or. x%axes(axis)%extent < 0) return
            needed = declared%counts(axis)
            if (declared%lengths(axis) > 0) needed = integer_in(given(declared%lengths(axis)))
            if (axis == 1 .and. declared%leading > 0) then
                fits = x%axes(1)%extent == integer_in(given(declared%leading))
            else if (axis < x%rank) then
                fits = x%axes(axis)%extent == declared%first%axes(axis)%extent
            else if (declared%lengths(axis) == 0) then
                fits = x%axes(axis)%extent == needed
            end if
            fits = fits .and. needed <= x%axes(axis)%extent
        end do
    end function

    recursive integer(word) function integer_in(x)
        type(actual), intent(in) :: x
        integer(c_int32_t), pointer :: narrow
        integer(c_int64_t), pointer :: wide
        if (x%bytes == c_sizeof(0_c_int32_t)) then
            call c_f_pointer(x%address, narrow)
            integer_in = narrow
        else
            call c_f_pointer(x%address, wide)
            integer_in = int(wide, word)
        end if
    end function

    ! The original runs, unless it just has.
    recursive subroutine refuse_call(this, model, reason)
        type(phasm_call), intent(inout) :: this
        type(phasm_surrogate), intent(in) :: model
        character(*), intent(in) :: reason
        if (this%step == PHASM_DONE) call c_refuse_call(model%built%surrogate, text(reason))
        this%step = merge(PHASM_RUN_LAST, PHASM_DONE, this%step == PHASM_DONE)
    end subroutine

end module
