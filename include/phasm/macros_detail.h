/* How macros.h works. Nothing here is part of the API. */
#ifndef PHASM_MACROS_DETAIL_H
#define PHASM_MACROS_DETAIL_H

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): the arguments are types,
 * members and declarators. */

/* ---- What the two languages spell differently ----------------------------------------------- */

#define PHASM_CHAR_ ((char)-1 < 0 ? PHASM_INT8 : PHASM_UINT8)
#define PHASM_LONG_ (sizeof(long) == 8 ? PHASM_INT64 : PHASM_INT32)
#define PHASM_ULONG_ (sizeof(long) == 8 ? PHASM_UINT64 : PHASM_UINT32)

#ifdef __cplusplus

extern "C++" {
#include <complex>
#include <type_traits>

namespace phasm {
namespace detail {

template <int Code>
using code = std::integral_constant<int, Code>;

/* The phasm_type of T, or 0 if T is not a primitive. */
template <class T, class = void>
struct type_code : code<0> {};
template <class T>
struct type_code<T, typename std::enable_if<std::is_integral<T>::value && sizeof(T) <= 8>::type>
    : code<std::is_same<T, bool>::value
               ? PHASM_BOOL
               : (std::is_signed<T>::value ? PHASM_INT8 : PHASM_UINT8) + (sizeof(T) >= 2) +
                     (sizeof(T) >= 4) + (sizeof(T) >= 8)> {};
template <class T>
struct type_code<T, typename std::enable_if<std::is_enum<T>::value>::type>
    : type_code<typename std::underlying_type<T>::type> {};
template <>
struct type_code<float> : code<PHASM_FLOAT> {};
template <>
struct type_code<double> : code<PHASM_DOUBLE> {};
template <>
struct type_code<long double> : code<PHASM_LONG_DOUBLE> {};
template <class T>
struct type_code<std::complex<T>, typename std::enable_if<std::is_floating_point<T>::value>::type>
    : code<type_code<T>::value + (PHASM_COMPLEX_FLOAT - PHASM_FLOAT)> {};

template <class Pointer>
struct pointee_code
    : type_code<typename std::remove_cv<typename std::remove_pointer<Pointer>::type>::type> {};

template <class Pointer>
struct argument_code : code<std::is_pointer<typename std::remove_pointer<Pointer>::type>::value
                                ? PHASM_POINTS_TO_POINTER
                                : pointee_code<Pointer>::value> {};

template <class T>
inline const void *address_of(T *address) {
    return address;
}

} // namespace detail
} // namespace phasm
}

#define PHASM_AUTO_ auto
#define PHASM_ASSERT_ static_assert
#define PHASM_SAME_TYPE_(A, B) (std::is_same<A, B>::value)
#define PHASM_POINTEE_CODE_(p) (phasm::detail::pointee_code<__typeof__(1 ? (p) : nullptr)>::value)
#define PHASM_LEAF_CODE_(p) PHASM_POINTEE_CODE_(p)
#define PHASM_ARGUMENT_CODE_(p) (phasm::detail::argument_code<__typeof__(1 ? (p) : nullptr)>::value)
#define PHASM_EXTENT_(place) (std::extent<__typeof__(place)>::value)
#define PHASM_ADDRESS_(T, address) (phasm::detail::address_of<__typeof__(T)>(address))
#define PHASM_IS_ARRAY_(place) (std::is_array<__typeof__(place)>::value)

#else

#define PHASM_AUTO_ __auto_type
#define PHASM_ASSERT_ _Static_assert
#define PHASM_SAME_TYPE_(A, B) __builtin_types_compatible_p(A, B)

/* An enum matches the integer type that it is compatible with. */
#define PHASM_ROW_(T, code) T * : (code), const T * : (code)
#define PHASM_POINTEE_CODE_(p)                                                                     \
    _Generic((p), PHASM_ROW_(_Bool, PHASM_BOOL), PHASM_ROW_(char, PHASM_CHAR_),                    \
             PHASM_ROW_(signed char, PHASM_INT8), PHASM_ROW_(unsigned char, PHASM_UINT8),          \
             PHASM_ROW_(short, PHASM_INT16), PHASM_ROW_(unsigned short, PHASM_UINT16),             \
             PHASM_ROW_(int, PHASM_INT32), PHASM_ROW_(unsigned, PHASM_UINT32),                     \
             PHASM_ROW_(long, PHASM_LONG_), PHASM_ROW_(unsigned long, PHASM_ULONG_),               \
             PHASM_ROW_(long long, PHASM_INT64), PHASM_ROW_(unsigned long long, PHASM_UINT64),     \
             PHASM_ROW_(float, PHASM_FLOAT), PHASM_ROW_(double, PHASM_DOUBLE),                     \
             PHASM_ROW_(long double, PHASM_LONG_DOUBLE),                                           \
             PHASM_ROW_(float _Complex, PHASM_COMPLEX_FLOAT),                                      \
             PHASM_ROW_(double _Complex, PHASM_COMPLEX_DOUBLE),                                    \
             PHASM_ROW_(long double _Complex, PHASM_COMPLEX_LONG_DOUBLE), default : 0)

/* Under clang a const enum matches nothing, so the comma takes the const off. */
#define PHASM_LEAF_CODE_(p) PHASM_POINTEE_CODE_((__typeof__(((void)0, *(p))) *)0)

/* C cannot match every pointer to a pointer, so these are the ones that are passed by mistake most.
 */
#define PHASM_INDIRECT_(T)                                                                         \
    T ** : PHASM_POINTS_TO_POINTER,                                                                \
           const T ** : PHASM_POINTS_TO_POINTER,                                                   \
                        T *const * : PHASM_POINTS_TO_POINTER,                                      \
                                     const T *const * : PHASM_POINTS_TO_POINTER
#define PHASM_ARGUMENT_CODE_(p)                                                                    \
    _Generic((p), PHASM_INDIRECT_(double), PHASM_INDIRECT_(float), PHASM_INDIRECT_(int),           \
             PHASM_INDIRECT_(long), PHASM_INDIRECT_(double _Complex), default                      \
             : PHASM_POINTEE_CODE_(p))

/* The length of an array, or 0 for a flexible member. */
#define PHASM_IS_FLEXIBLE_(place) PHASM_SAME_TYPE_(__typeof__(place), __typeof__(*(place))[0])
#define PHASM_EXTENT_(place)                                                                       \
    (PHASM_IS_FLEXIBLE_(place)                                                                     \
         ? 0                                                                                       \
         : sizeof __builtin_choose_expr(PHASM_IS_FLEXIBLE_(place), 0, place) / (sizeof *(place)))

/* The address of a T, or a compile error. */
#define PHASM_ADDRESS_(T, address)                                                                 \
    ((void)sizeof(struct {                                                                         \
         PHASM_ASSERT_(PHASM_SAME_TYPE_(__typeof__(*(address)), T) &&                              \
                           (PHASM_IS_CONST_(*(__typeof__(T) *)0) || !PHASM_IS_CONST_(*(address))), \
                       "phasm: the address is not that of the stated type");                       \
         char phasm_checked_;                                                                      \
     }),                                                                                           \
     (const void *)(address))
#define PHASM_IS_ARRAY_(place) (!PHASM_SAME_TYPE_(__typeof__(place), __typeof__(&*(place))))

#endif

#define PHASM_IS_CONST_(place) PHASM_SAME_TYPE_(__typeof__(place) *, const __typeof__(place) *)

/* ---- Cursors -------------------------------------------------------------------------------- */

#define PHASM_JOIN_(a, b) a##b
#define PHASM_NAME_(prefix, number) PHASM_JOIN_(prefix, number)

/* Names the cursor, then applies a step to the name. The cursor's text appears once, so nested
 * steps expand linearly. */
#define PHASM_WITH_(c, ...) PHASM_LET_(PHASM_NAME_(phasm_cursor_, __COUNTER__), c, __VA_ARGS__)
#define PHASM_LET_(id, c, step, ...)                                                               \
    __extension__({                                                                                \
        PHASM_AUTO_ id = (c);                                                                      \
        PHASM_ASSERT_(sizeof *id == sizeof(void *), "phasm: this is not a cursor");                \
        step(id, __VA_ARGS__);                                                                     \
    })

#define PHASM_PLACE_(id) (***(id))
#define PHASM_TYPE_(id) __typeof__(PHASM_PLACE_(id))
#define PHASM_CAST_(T, node) ((PHASM_CURSOR(T))(void *)(node))
#define PHASM_AT_(id) ((phasm_node *)phasm_at((void *)(id), __FILE__, __LINE__))
#define PHASM_BUILDER_AT_(b)                                                                       \
    ((phasm_builder *)phasm_at(1 ? (b) : (phasm_builder *)0, __FILE__, __LINE__))

#define PHASM_FIELD_(id, member, name)                                                             \
    PHASM_CAST_(PHASM_PLACE_(id).member,                                                           \
                phasm_field(PHASM_AT_(id), name, offsetof(PHASM_TYPE_(id), member)))

#define PHASM_DEREF_(id, unused)                                                                   \
    PHASM_ASSERT_(!PHASM_IS_ARRAY_(PHASM_PLACE_(id)),                                              \
                  "phasm: PHASM_DEREF needs a pointer; enter an array with PHASM_EACH");           \
    PHASM_ASSERT_(sizeof(PHASM_PLACE_(id) == (void *)0), "phasm: PHASM_DEREF needs a pointer");    \
    PHASM_CAST_(*PHASM_PLACE_(id), phasm_deref(PHASM_AT_(id)))

#define PHASM_NEEDS_ARRAY_(id)                                                                     \
    PHASM_ASSERT_(PHASM_IS_ARRAY_(PHASM_PLACE_(id)),                                               \
                  "phasm: this needs a declared array; for a pointer use PHASM_DEREF and "         \
                  "PHASM_ARRAY")

#define PHASM_ELEMENT_(id, index, name)                                                            \
    PHASM_NEEDS_ARRAY_(id);                                                                        \
    size_t PHASM_NAME_(id, _at) = (size_t)(index);                                                 \
    PHASM_CAST_(*PHASM_PLACE_(id),                                                                 \
                phasm_field(PHASM_AT_(id), name,                                                   \
                            PHASM_EXTENT_(PHASM_PLACE_(id)) &&                                     \
                                    PHASM_NAME_(id, _at) + 1 > PHASM_EXTENT_(PHASM_PLACE_(id))     \
                                ? (size_t)-1                                                       \
                                : PHASM_NAME_(id, _at) * sizeof *PHASM_PLACE_(id)))

#define PHASM_EACH_(id, unused)                                                                    \
    PHASM_NEEDS_ARRAY_(id);                                                                        \
    PHASM_CAST_(*PHASM_PLACE_(id),                                                                 \
                phasm_array(PHASM_AT_(id), sizeof PHASM_PLACE_(id) / (sizeof *PHASM_PLACE_(id)),   \
                            sizeof *PHASM_PLACE_(id)))

#define PHASM_STRIDED_(id, count, step)                                                            \
    PHASM_SAME_(id, phasm_array, (size_t)(count), (size_t)(step) * sizeof PHASM_PLACE_(id))

#define PHASM_SAME_(id, function, ...)                                                             \
    ((__typeof__(id))(void *)function(PHASM_AT_(id), __VA_ARGS__))

#define PHASM_LIST_(id, next, maximum, name)                                                       \
    PHASM_ASSERT_(                                                                                 \
        PHASM_SAME_TYPE_(const __typeof__(*PHASM_PLACE_(id).next) *, const PHASM_TYPE_(id) *),     \
        "phasm: the member does not point to the next link");                                      \
    PHASM_SAME_(id, phasm_list, offsetof(PHASM_TYPE_(id), next), (size_t)(maximum), name)

/* Checks a function, or 0, against the signatures that would suit. The types go through typedefs,
 * since C++ reads `__typeof__(x) (*)(...)` in a template argument as an expression. */
#define PHASM_FUNCTION_TYPE_(function) __typeof__(1 ? (function) : 0)
#define PHASM_OWN_(id, name) PHASM_NAME_(id, _##name)
#define PHASM_IS_FUNCTION_(id, function, name)                                                     \
    PHASM_SAME_TYPE_(PHASM_FUNCTION_TYPE_(function), PHASM_OWN_(id, name))
#define PHASM_WRONG_FUNCTION_ "phasm: the function has the wrong signature for this optic"

/* The function gives a `result`, and its parameters are either of two lists. */
#define PHASM_NEEDS_READER_(id, function, result, parameters, const_parameters)                    \
    typedef result PHASM_OWN_(id, given);                                                          \
    typedef PHASM_OWN_(id, given)(*PHASM_OWN_(id, reader)) parameters;                             \
    typedef PHASM_OWN_(id, given)(*PHASM_OWN_(id, const_reader)) const_parameters;                 \
    PHASM_ASSERT_(PHASM_IS_FUNCTION_(id, function, reader) ||                                      \
                      PHASM_IS_FUNCTION_(id, function, const_reader),                              \
                  PHASM_WRONG_FUNCTION_)

/* The function, unless it is 0, returns nothing and has these parameters. */
#define PHASM_NEEDS_WRITER_(id, function, parameters)                                              \
    typedef void(*PHASM_OWN_(id, writer)) parameters;                                              \
    PHASM_ASSERT_(PHASM_IS_FUNCTION_(id, function, writer) ||                                      \
                      PHASM_SAME_TYPE_(PHASM_FUNCTION_TYPE_(function), int),                       \
                  PHASM_WRONG_FUNCTION_)

#define PHASM_ACCESSOR_(id, function, name)                                                        \
    PHASM_NEEDS_READER_(id, function, __typeof__(function(**id)), (PHASM_TYPE_(id) *),             \
                        (const PHASM_TYPE_(id) *));                                                \
    PHASM_CAST_(*function(**id), phasm_accessor(PHASM_AT_(id), name, (phasm_function)(function)))

#define PHASM_PROPERTY_(id, getter, setter, name)                                                  \
    PHASM_NEEDS_READER_(id, getter, __typeof__(getter(**id)), (PHASM_TYPE_(id) *),                 \
                        (const PHASM_TYPE_(id) *));                                                \
    PHASM_NEEDS_WRITER_(id, setter, (PHASM_TYPE_(id) *, PHASM_OWN_(id, given)));                   \
    PHASM_CAST_(PHASM_OWN_(id, given),                                                             \
                phasm_property(PHASM_AT_(id), name,                                                \
                               PHASM_POINTEE_CODE_((PHASM_OWN_(id, given) *)0),                    \
                               (phasm_function)(getter), (phasm_function)(setter)))

#define PHASM_ISO_(id, U, to, from, name)                                                          \
    PHASM_NEEDS_READER_(id, to, void, (const PHASM_TYPE_(id) *, __typeof__(U) *),                  \
                        (const PHASM_TYPE_(id) *, __typeof__(U) *));                               \
    PHASM_NEEDS_WRITER_(id, from, (const __typeof__(U) *, PHASM_TYPE_(id) *));                     \
    PHASM_CAST_(U, phasm_iso(PHASM_AT_(id), name, sizeof(U), (phasm_function)(to),                 \
                             (phasm_function)(from)))

#define PHASM_ITERATE_(id, next, maximum, name)                                                    \
    PHASM_NEEDS_READER_(id, next, __typeof__(next(**id, 0)),                                       \
                        (PHASM_TYPE_(id) *, PHASM_OWN_(id, given)),                                \
                        (const PHASM_TYPE_(id) *, PHASM_OWN_(id, given)));                         \
    PHASM_CAST_(*next(**id, 0),                                                                    \
                phasm_iterate(PHASM_AT_(id), (phasm_function)(next), (size_t)(maximum), name))

#define PHASM_PRIMITIVE_(id, name, direction)                                                      \
    PHASM_ASSERT_(PHASM_LEAF_CODE_(**id) != 0,                                                     \
                  "phasm: a leaf needs a number, bool or enum; step into structs, arrays and "     \
                  "pointers first");                                                               \
    phasm_primitive(PHASM_AT_(id),                                                                 \
                    PHASM_LEAF_CODE_(**id) +                                                       \
                        (PHASM_IS_CONST_(PHASM_PLACE_(id)) ? (int)PHASM_CONST : 0),                \
                    name, direction)

/* Names a name, so that a root and its leaf can share it. */
#define PHASM_NAMED_(name, ...)                                                                    \
    PHASM_LET_NAME_(PHASM_NAME_(phasm_name_, __COUNTER__), name, __VA_ARGS__)
#define PHASM_LET_NAME_(id, name, leaf, ...)                                                       \
    __extension__({                                                                                \
        const char *id = (name);                                                                   \
        leaf(id, __VA_ARGS__);                                                                     \
    })
#define PHASM_LOCAL_LEAF_(id, b, T, direction) PHASM_PRIMITIVE(PHASM_LOCAL(b, T, id), id, direction)
#define PHASM_LOCAL_ARRAY_LEAF_(id, b, T, count, direction)                                        \
    PHASM_PRIMITIVE(PHASM_ARRAY(PHASM_LOCAL(b, T, id), count), id, direction)
#define PHASM_ADDRESSED_LEAF_(id, root, b, T, address, direction)                                  \
    PHASM_PRIMITIVE(root(b, T, id, address), id, direction)

/* ---- The call ------------------------------------------------------------------------------- */

#define PHASM_NONE_ ((void *)0)
#define PHASM_NONE_4_ PHASM_NONE_, PHASM_NONE_, PHASM_NONE_, PHASM_NONE_
#define PHASM_APPLY_(macro, ...) macro(__VA_ARGS__)
#define PHASM_CODES_4_(a, b, c, d)                                                                 \
    PHASM_ARGUMENT_CODE_(a), PHASM_ARGUMENT_CODE_(b), PHASM_ARGUMENT_CODE_(c),                     \
        PHASM_ARGUMENT_CODE_(d)
#define PHASM_CODES_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                          \
    PHASM_CODES_4_(a, b, c, d), PHASM_CODES_4_(e, f, g, h), PHASM_CODES_4_(i, j, k, l),            \
        PHASM_CODES_4_(m, n, o, p)

#define PHASM_TYPES_(name, ...)                                                                    \
    static const unsigned char name[PHASM_CHECKED_POINTERS] = {PHASM_APPLY_(                       \
        PHASM_CODES_, __VA_ARGS__, PHASM_NONE_4_, PHASM_NONE_4_, PHASM_NONE_4_, PHASM_NONE_4_)}

/* Runs however a call's block is left. The first word is null unless the original is watched. */
__attribute__((always_inline)) static inline void phasm_leave_(phasm_call *call) {
    if (__builtin_expect(!!call->opaque[0], 0)) {
        phasm_call_abandon(call);
    }
}
#define PHASM_GUARDED_(call)                                                                       \
    phasm_call call __attribute__((cleanup(phasm_leave_)));                                        \
    call.opaque[0] = NULL

/* The pointers end with PHASM_NONE_, so that there is always one. */
#define PHASM_CALL_(n, surrogate, statement, ...)                                                  \
    do {                                                                                           \
        PHASM_TYPES_(PHASM_NAME_(phasm_types_, n), __VA_ARGS__);                                   \
        const void *const PHASM_NAME_(phasm_pointers_, n)[] = {__VA_ARGS__};                       \
        PHASM_LOOP_(PHASM_NAME_(phasm_call_, n), PHASM_NAME_(phasm_step_, n), surrogate,           \
                    PHASM_NAME_(phasm_pointers_, n), PHASM_NAME_(phasm_types_, n)) {               \
            do {                                                                                   \
                statement;                                                                         \
            } while (0); /* so that a break still ends the call */                                 \
        }                                                                                          \
    } while (0)
#define PHASM_LOOP_(call, step, surrogate, pointers, types)                                        \
    PHASM_GUARDED_(call);                                                                          \
    for (int step = phasm_call_begin(&call, (surrogate), pointers,                                 \
                                     sizeof pointers / sizeof *pointers - 1, types);               \
         step != PHASM_DONE; step = step == PHASM_RUN ? phasm_call_next(&call) : (int)PHASM_DONE)

/* ---- The batch ------------------------------------------------------------------------------ */

/* So that gcc, like clang, sees through plain indexing and drops the check of each row. */
#if __GNUC__ >= 8 && !defined(__clang__)
#define PHASM_UNROLLED_ _Pragma("GCC unroll 64")
#else
#define PHASM_UNROLLED_
#endif

__attribute__((always_inline)) static inline __UINTPTR_TYPE__ phasm_distance_(const void *from,
                                                                              const void *to) {
    return (__UINTPTR_TYPE__)to - (__UINTPTR_TYPE__)from;
}

/* Finds the strides from two consecutive rows. */
__attribute__((always_inline)) static inline void
phasm_strides_(ptrdiff_t *strides, const void *const *row, const void *const *next, size_t count) {
    for (size_t k = 0; k < count; k++) {
        strides[k] = (ptrdiff_t)phasm_distance_(row[k], next[k]);
    }
}

__attribute__((always_inline)) static inline int phasm_are_even_(const void *const *previous,
                                                                 const void *const *row,
                                                                 const void *const *next,
                                                                 size_t count) {
    __UINTPTR_TYPE__ differences = 0;
    PHASM_UNROLLED_
    for (size_t k = 0; k < count; k++) {
        differences |= phasm_distance_(row[k], next[k]) - phasm_distance_(previous[k], row[k]);
    }
    return differences == 0;
}

__attribute__((always_inline)) static inline int
phasm_are_same_(const void *const *row, const void *const *again, size_t count) {
    return phasm_are_even_(row, row, again, count);
}

#define PHASM_LENGTH_OF_(row) (sizeof row / sizeof *row - 1)
#define PHASM_PLAIN_ROW_(name, ...) const void *const name[] = {__VA_ARGS__}

/* Rows that are not evenly spaced are listed on the stack, this many at a time. */
#define PHASM_LISTED_ 96

#define PHASM_CALL_BATCH_(id, surrogate, i, rows, statement, ...)                                  \
    do {                                                                                           \
        phasm_surrogate *const PHASM_OWN_(id, model) = (surrogate);                                \
        __extension__ PHASM_AUTO_ PHASM_OWN_(id, limit) = +(rows);                                 \
        __typeof__(PHASM_OWN_(id, limit)) i = 0;                                                   \
        PHASM_TYPES_(PHASM_OWN_(id, types), __VA_ARGS__);                                          \
        PHASM_BATCHES_(id, PHASM_OWN_(id, model), i, PHASM_OWN_(id, limit), PHASM_OWN_(id, types), \
                       phasm_batch_next, statement, PHASM_PLAIN_ROW_, __VA_ARGS__)                 \
    } while (0)

/* Takes i to `limit`, with one phasm_batch for each stretch of rows. ROW(name, ...) declares an
 * array with the pointers of row i and a null. In original mode no row but the first is located.
 * A row that is found in two places has a temporary, which no list can hold: it goes alone. */
#define PHASM_BATCHES_(id, surrogate, i, limit, types, advance, statement, ROW, ...)               \
    while (i < limit) {                                                                            \
        const __typeof__(i) PHASM_OWN_(id, start) = i;                                             \
        ROW(PHASM_OWN_(id, first), __VA_ARGS__);                                                   \
        enum {                                                                                     \
            PHASM_OWN_(id, count) = PHASM_LENGTH_OF_(PHASM_OWN_(id, first))                        \
        };                                                                                         \
        ptrdiff_t PHASM_OWN_(id, strides)[PHASM_OWN_(id, count) + 1] = {0};                        \
        const void *PHASM_OWN_(id, list)[PHASM_LISTED_ * PHASM_OWN_(id, count) + 1];               \
        const int PHASM_OWN_(id, bypassed) = phasm_get_mode(surrogate) == PHASM_MODE_ORIGINAL;     \
        int PHASM_OWN_(id, even) = 1;                                                              \
        if (PHASM_OWN_(id, bypassed)) {                                                            \
            i = limit;                                                                             \
        } else {                                                                                   \
            ROW(PHASM_OWN_(id, again), __VA_ARGS__);                                               \
            if (++i < limit && phasm_are_same_(PHASM_OWN_(id, first), PHASM_OWN_(id, again),       \
                                               PHASM_OWN_(id, count))) {                           \
                PHASM_PASS_EVEN_ROWS_(id, i, limit, ROW, __VA_ARGS__)                              \
                PHASM_OWN_(id, even) = i == limit || i - PHASM_OWN_(id, start) >= PHASM_LISTED_;   \
            }                                                                                      \
        }                                                                                          \
        if (!PHASM_OWN_(id, even)) {                                                               \
            PHASM_LIST_ROWS_(id, i, limit, ROW, __VA_ARGS__)                                       \
        }                                                                                          \
        const __typeof__(i) PHASM_OWN_(id, end) = i;                                               \
        phasm_batch id __attribute__((cleanup(phasm_batch_abandon)));                              \
        phasm_batch_begin(&id, PHASM_OWN_(id, bypassed) ? NULL : surrogate,                        \
                          PHASM_OWN_(id, even) ? PHASM_OWN_(id, first) : PHASM_OWN_(id, list),     \
                          PHASM_OWN_(id, even) ? PHASM_OWN_(id, strides) : NULL,                   \
                          PHASM_OWN_(id, count), types, (size_t)(i - PHASM_OWN_(id, start)));      \
        while (advance(&id)) {                                                                     \
            PHASM_RUN_RANGE_(id, i, statement)                                                     \
        }                                                                                          \
        i = PHASM_OWN_(id, end);                                                                   \
    }

/* From the second row. */
#define PHASM_PASS_EVEN_ROWS_(id, i, limit, ROW, ...)                                              \
    ROW(PHASM_OWN_(id, second), __VA_ARGS__);                                                      \
    phasm_strides_(PHASM_OWN_(id, strides), PHASM_OWN_(id, first), PHASM_OWN_(id, second),         \
                   PHASM_OWN_(id, count));                                                         \
    while (++i < limit) {                                                                          \
        i -= 2;                                                                                    \
        ROW(PHASM_OWN_(id, previous), __VA_ARGS__);                                                \
        i++;                                                                                       \
        ROW(PHASM_OWN_(id, row), __VA_ARGS__);                                                     \
        i++;                                                                                       \
        ROW(PHASM_OWN_(id, next), __VA_ARGS__);                                                    \
        if (!phasm_are_even_(PHASM_OWN_(id, previous), PHASM_OWN_(id, row), PHASM_OWN_(id, next),  \
                             PHASM_OWN_(id, count))) {                                             \
            break;                                                                                 \
        }                                                                                          \
    }

#define PHASM_LIST_ROWS_(id, i, limit, ROW, ...)                                                   \
    for (i = PHASM_OWN_(id, start); i < limit && i - PHASM_OWN_(id, start) < PHASM_LISTED_; i++) { \
        ROW(PHASM_OWN_(id, row), __VA_ARGS__);                                                     \
        __builtin_memcpy(PHASM_OWN_(id, list) +                                                    \
                             (i - PHASM_OWN_(id, start)) * PHASM_OWN_(id, count),                  \
                         PHASM_OWN_(id, row), sizeof PHASM_OWN_(id, row));                         \
    }

#define PHASM_RUN_RANGE_(id, i, statement)                                                         \
    const __typeof__(i) PHASM_OWN_(id, stop) = PHASM_OWN_(id, start) + (__typeof__(i))id.end;      \
    for (i = PHASM_OWN_(id, start) + (__typeof__(i))id.first; i < PHASM_OWN_(id, stop); i++) {     \
        do {                                                                                       \
            statement;                                                                             \
        } while (0); /* so that a break ends only this row */                                      \
    }

/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
