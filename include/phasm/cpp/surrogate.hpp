/* A finished binding, and one call of it. Include phasm.hpp, not this. */
#ifndef PHASM_CPP_SURROGATE_HPP
#define PHASM_CPP_SURROGATE_HPP

#include "../phasm.h"

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace phasm {

template <class... Locals>
class Surrogate;

namespace detail {

/* Throws what a setter threw during this thread's latest call, if anything. */
using Rethrow = void (*)();

template <class... Types>
struct List {};

/* Stricter than a conversion: an array of a derived class is not an array of its base. */
template <class Given, class Local>
struct points_to
    : std::integral_constant<
          bool, std::is_same<Given, Local *>::value ||
                    std::is_same<Given, typename std::remove_cv<Local>::type *>::value ||
                    std::is_same<Given, std::nullptr_t>::value> {};

template <class Givens, class Locals>
struct all_point_to : std::true_type {};
template <class Given, class... Givens, class Local, class... Locals>
struct all_point_to<List<Given, Givens...>, List<Local, Locals...>>
    : std::integral_constant<bool, points_to<Given, Local>::value &&
                                       all_point_to<List<Givens...>, List<Locals...>>::value> {};

struct Unbound {};

/* The pointers end with a null, so that there is always one. */
template <size_t Count>
struct Pointers {
    const void *values[Count + 1];
};

template <class... Locals, class... Givens>
Pointers<sizeof...(Givens)> checked(List<Locals...>, Givens... pointers) {
    static_assert(sizeof...(Givens) == sizeof...(Locals),
                  "phasm: pass one pointer for each local, in the order declared");
    static_assert(all_point_to<List<Givens...>, List<Locals...>>::value,
                  "phasm: a pointer does not have its local's type; for a pointer to const, "
                  "declare local<const T>");
    return {{pointers..., nullptr}};
}

/* std::index_sequence is C++14. */
template <size_t Count, size_t... Indices>
struct Counted : Counted<Count - 1, Count - 1, Indices...> {};
template <size_t... Indices>
struct Counted<0, Indices...> {};

template <class Locals, class Tuple, size_t... Indices>
Pointers<sizeof...(Indices)> unpacked(Locals locals, const Tuple &pointers,
                                      Counted<0, Indices...>) {
    return static_cast<void>(pointers), detail::checked(locals, std::get<Indices>(pointers)...);
}

template <class Locals, class... Givens>
Pointers<sizeof...(Givens)> unpacked(Locals locals, const std::tuple<Givens...> &pointers) {
    return detail::unpacked(locals, pointers, Counted<sizeof...(Givens)>());
}

#define PHASM_TUPLE_ROW_(name, pointers)                                                           \
    const auto PHASM_OWN_(name, held) = detail::unpacked(detail::List<Locals...>(), pointers);     \
    const auto &name = PHASM_OWN_(name, held).values /* NOLINT(*-macro-parentheses) */

/* For a Surrogate that was made from a C handle, which nothing has checked. */
template <class... Locals>
const unsigned char *types_of() {
    static const unsigned char types[PHASM_CHECKED_POINTERS + sizeof...(Locals)] = {
        pointee_code<Locals *>::value...};
    return types;
}

/* One call, on the caller's stack. Each half is Unbound until it is given. */
template <class Original, class Arguments, class... Locals>
class Call {
public:
    Call(Surrogate<Locals...> surrogate, Original original, Arguments arguments)
        : surrogate_(surrogate), original_(std::move(original)), arguments_(arguments) {}

    template <class Function>
    __attribute__((warn_unused_result)) Call<Function, Arguments, Locals...>
    bind_original_function(Function function) const {
        static_assert(std::is_void<decltype(function())>::value,
                      "phasm: the original's result would be lost; assign it to a bound variable");
        return {surrogate_, std::move(function), arguments_};
    }

    template <class... Givens>
    __attribute__((warn_unused_result)) Call<Original, Pointers<sizeof...(Givens)>, Locals...>
    bind_all_callsite_vars(Givens... pointers) {
        return {surrogate_, std::move(original_), detail::checked(List<Locals...>(), pointers...)};
    }

    /* Lets the model answer or runs the original, as the mode says. */
    void call() {
        static_assert(!std::is_same<Original, Unbound>::value &&
                          !std::is_same<Arguments, Unbound>::value,
                      "phasm: call() needs bind_original_function and bind_all_callsite_vars");
        PHASM_GUARDED_(state);
        int step = phasm_call_begin(&state, surrogate_.handle_, arguments_.values,
                                    sizeof...(Locals), types_of<Locals...>());
        if (surrogate_.rethrow_) {
            surrogate_.rethrow_();
        }
        while (step != PHASM_DONE) {
            original_();
            step = step == PHASM_RUN ? phasm_call_next(&state) : PHASM_DONE;
        }
    }

private:
    Surrogate<Locals...> surrogate_;
    Original original_;
    Arguments arguments_;
};

template <class... Locals>
class Builder;

} // namespace detail

/* A handle to a finished binding whose locals have these types. Any thread may use it or a copy.
 *
 * It has no destructor, so that a static one can be called for as long as the program runs. It
 * converts to the C handle, for phasm_set_mode, phasm_count, phasm_free and the rest. */
template <class... Locals>
class Surrogate {
    template <class Original, class Arguments>
    using Call = detail::Call<Original, Arguments, Locals...>;

public:
    /* Always runs the original. */
    constexpr Surrogate() noexcept : handle_(nullptr), rethrow_(nullptr) {}

    /* For a binding made by the C API, or loaded from JSON. */
    explicit Surrogate(phasm_surrogate *handle) noexcept : handle_(handle), rethrow_(nullptr) {}

    operator phasm_surrogate *() const noexcept { return handle_; }

    /* `function` takes nothing and returns nothing. What it throws passes through call(). */
    template <class Function>
    __attribute__((warn_unused_result)) Call<Function, detail::Unbound>
    bind_original_function(Function function) const {
        return unbound().bind_original_function(std::move(function));
    }

    /* A pointer to each local, in the order declared. */
    template <class... Givens>
    __attribute__((warn_unused_result)) Call<detail::Unbound, detail::Pointers<sizeof...(Givens)>>
    bind_all_callsite_vars(Givens... pointers) const {
        return unbound().bind_all_callsite_vars(pointers...);
    }

    /* As one call for each i from 0 to before `rows`, but the model answers many at once.
     * `original(i)` runs the original on a row. `locate(i)` returns a tuple of its pointers; it is
     * asked ahead and more than once, so they neither change nor depend on what a row writes. */
    template <class Original, class Locate>
    void call_batch(size_t rows, Original &&original, Locate &&locate) const {
        static_assert(std::is_void<decltype(original(rows))>::value,
                      "phasm: the original's result would be lost; assign it to a bound variable");
        const unsigned char *types = detail::types_of<Locals...>();
        size_t i = 0;
        PHASM_BATCHES_(batch, handle_, i, rows, types, advance, original(+i), PHASM_TUPLE_ROW_,
                       locate(+i))
    }

private:
    template <class, class, class...>
    friend class detail::Call;
    friend class detail::Builder<Locals...>;

    Surrogate(phasm_surrogate *handle, detail::Rethrow rethrow)
        : handle_(handle), rethrow_(rethrow) {}

    bool advance(phasm_batch *batch) const {
        bool goes_on = phasm_batch_next(batch) != 0;
        if (rethrow_) {
            rethrow_();
        }
        return goes_on;
    }

    Call<detail::Unbound, detail::Unbound> unbound() const { return {*this, {}, {}}; }

    phasm_surrogate *handle_;
    detail::Rethrow rethrow_; /* null unless the binding has a setter */
};

} // namespace phasm

#endif
