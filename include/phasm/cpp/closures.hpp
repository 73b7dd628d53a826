/* Turns C++ callables into phasm_custom optics, and stops their exceptions short of the C library.
 * Include phasm.hpp, not this. */
#ifndef PHASM_CPP_CLOSURES_HPP
#define PHASM_CPP_CLOSURES_HPP

#include "draft.hpp"

#include <exception>
#include <new>
#include <stdexcept>

#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

namespace phasm {
namespace detail {

/* ---- Calling the program's functions -------------------------------------------------------- */

template <class Function, class... Arguments>
auto run(const Function &function, Arguments &&...arguments)
    -> decltype(function(std::forward<Arguments>(arguments)...)) {
    return function(std::forward<Arguments>(arguments)...);
}

template <class Method, class Class, class Object, class... Arguments>
auto run(Method Class::*method, Object &object, Arguments &&...arguments)
    -> decltype((object.*method)(std::forward<Arguments>(arguments)...)) {
    return (object.*method)(std::forward<Arguments>(arguments)...);
}

template <class Method, class Class, class Object>
auto run(Method Class::*method, Object *object) -> decltype((object->*method)()) {
    return (object->*method)();
}

template <class Function, class... Arguments>
using Result =
    decltype(detail::run(std::declval<const Function &>(), std::declval<Arguments>()...));

template <class T>
using Decay = typename std::decay<T>::type;

/* What a setter threw. A plain pointer, since a thread may call after its destructors have run. */
struct Thrown {
    bool happened;
    std::exception_ptr *exception; /* null if there was no memory for it */
};

inline Thrown &thrown() {
    static thread_local Thrown own;
    return own;
}

/* Whether `work` returned true. If it throws and `keep` is set, call() will throw the same. */
template <class Work>
bool succeeds(Work work, bool keep = false) {
#ifdef __cpp_exceptions
    try {
        return work();
#ifdef __GLIBCXX__
    } catch (const abi::__forced_unwind &) { /* the thread is being cancelled */
        throw;
#endif
    } catch (...) {
        if (keep) {
            thrown() = {true, new (std::nothrow) std::exception_ptr(std::current_exception())};
        }
        return false;
    }
#else
    return static_cast<void>(keep), work();
#endif
}

inline void rethrow_from_setter() {
#ifdef __cpp_exceptions
    if (thrown().happened) {
        std::unique_ptr<std::exception_ptr> exception(thrown().exception);
        thrown() = {false, nullptr};
        exception ? std::rethrow_exception(*exception) : throw std::bad_alloc();
    }
#endif
}

template <class T>
void *erased(T *address) {
    return const_cast<void *>(static_cast<const void *>(address));
}

/* The C library aligns a view's copy to this, and never destroys it. */
template <class T>
struct is_plain_data
    : std::integral_constant<bool, std::is_trivially_copy_constructible<T>::value &&
                                       std::is_trivially_destructible<T>::value &&
                                       alignof(T) <= 64> {};

template <class Optic>
phasm_optic closure_of(const char *name, Optic optic, size_t size) {
    phasm_optic closure = phasm_optic();
    closure.name = name;
    closure.context = new Optic(std::move(optic));
    closure.release = [](void *context) { delete static_cast<Optic *>(context); };
    closure.size = size;
    return closure;
}

/* ---- Views ------------------------------------------------------------------------------------
 *
 * A View has the types Place and Value, and
 *     bool get(Place &, Value *) const
 * To be written it also has
 *     bool accepts(const Place &, const Value &) const       asked before anything is written
 *     void set(Place &, const Value &) const */

template <class View>
phasm_optic reader_of(const char *name, View view, size_t count) {
    using Value = typename View::Value;
    static_assert(is_plain_data<Value>::value,
                  "phasm: a getter must give plain data, such as a number or a struct of them");
    phasm_optic optic = closure_of(name, std::move(view), count * sizeof(Value));
    optic.get = [](void *context, const void *place, void *value) -> int {
        return succeeds([=] {
            return static_cast<const View *>(context)->get(
                *static_cast<typename View::Place *>(erased(place)), static_cast<Value *>(value));
        });
    };
    return optic;
}

template <class View>
phasm_node *add_reader(phasm_node *node, const char *name, View view, size_t count = 1) {
    phasm_optic optic = reader_of(name, std::move(view), count);
    return phasm_custom(node, &optic);
}

template <class View>
phasm_node *add_writer(Draft &draft, phasm_node *node, const char *name, View view) {
    using Place = typename View::Place;
    using Value = typename View::Value;
    static_assert(!std::is_const<Place>::value, "phasm: an output cannot be written through const");
    phasm_optic optic = reader_of(name, std::move(view), 1);
    optic.accepts = [](void *context, const void *place, const void *value) -> int {
        return succeeds([=] {
            return static_cast<const View *>(context)->accepts(*static_cast<const Place *>(place),
                                                               *static_cast<const Value *>(value));
        });
    };
    optic.set = [](void *context, void *place, const void *value) {
        auto store = [=]() -> bool {
            static_cast<const View *>(context)->set(*static_cast<Place *>(place),
                                                    *static_cast<const Value *>(value));
            return true;
        };
        if (!thrown().happened) {
            succeeds(store, true);
        }
    };
    draft.rethrow = rethrow_from_setter;
    return phasm_custom(node, &optic);
}

template <class T, class Getter>
struct Getting {
    using Place = T;
    using Value = Decay<Result<Getter, const T &>>;

    bool get(const T &place, Value *value) const {
        new (value) Value(detail::run(getter, place));
        return true;
    }

    Getter getter;
};

template <class T, class Getter, class Setter>
struct Property : Getting<T, Getter> {
    using Value = typename Getting<T, Getter>::Value;
    static_assert(!std::is_same<Result<Setter, T &, const Value &>, bool>::value,
                  "phasm: a setter runs too late to refuse a value; use iso");

    Property(Getter reader, Setter writer)
        : Getting<T, Getter>{std::move(reader)}, setter(std::move(writer)) {}
    bool accepts(const T &, const Value &) const { return true; }
    void set(T &place, const Value &value) const { detail::run(setter, place, value); }

    Setter setter;
};

/* The factory gives a T, or an optional or smart pointer that is empty if it refuses. */
template <class T, class Getter, class Factory>
struct Rebuilding : Getting<T, Getter> {
    using Value = typename Getting<T, Getter>::Value;
    using Made = Decay<Result<Factory, const Value &>>;
    static_assert(!std::is_pointer<Made>::value,
                  "phasm: a factory must return the object, an optional or a smart pointer");

    Rebuilding(Getter reader, Factory maker)
        : Getting<T, Getter>{std::move(reader)}, factory(std::move(maker)) {}

    bool accepts(const T &, const Value &value) const {
        Made made = detail::run(factory, value);
        return object_in(made) != nullptr;
    }

    void set(T &place, const Value &value) const {
        Made made = detail::run(factory, value);
        if (T *object = object_in(made)) {
            take(place, *object, std::is_copy_constructible<Made>(), std::is_same<Made, T>());
        } else {
            changed_its_mind();
        }
    }

    static T *object_in(T &made) { return std::addressof(made); }
    template <class Holder>
    static T *object_in(Holder &made) {
        return made ? std::addressof(*made) : nullptr;
    }

    /* A holder that can be copied may share its object with the rest of the program. */
    static void take(T &place, const T &object, std::true_type, std::false_type) { place = object; }
    template <class Copyable, class Bare>
    static void take(T &place, T &object, Copyable, Bare) {
        place = std::move(object);
    }

    static void changed_its_mind() {
#ifdef __cpp_exceptions
        throw std::logic_error("phasm: a factory refused a value that it had accepted");
#else
        std::terminate();
#endif
    }

    Factory factory;
};

/* ---- Lenses and traversals --------------------------------------------------------------------
 *
 * Both give an address, which phasm_deref then follows. A lens of the C API can only return null,
 * which below a prism would make a failure look like an absent value. */

template <class T>
T *address_in(T *const &result, std::false_type) {
    return result;
}
template <class T>
T *address_in(T &result, std::true_type) {
    return std::addressof(result);
}

/* The function returns a pointer or a reference. */
template <class T, class Function>
struct Accessing {
    using Place = T;
    using Value = void *;
    using Given = Result<Function, T *>;
    static_assert(std::is_pointer<Given>::value || std::is_lvalue_reference<Given>::value,
                  "phasm: an accessor returns a pointer or a reference; for a value use property");
    using Target =
        typename std::conditional<std::is_pointer<Given>::value, std::remove_pointer<Given>,
                                  std::remove_reference<Given>>::type::type;

    bool get(T &place, void **address) const {
        *address = erased(detail::address_in(detail::run(function, std::addressof(place)),
                                             std::is_lvalue_reference<Given>()));
        return true;
    }

    Function function;
};

template <class View>
phasm_node *add_lens(phasm_node *node, const char *name, View view) {
    return phasm_deref(add_reader(node, name, std::move(view)));
}

/* A Walk has the types Place and State, and `void *next(Place &, size_t index, State *) const`. */
template <class Walk>
phasm_node *add_walk(phasm_node *node, const char *length_name, size_t maximum, Walk walk) {
    struct Progress {
        void *item;
        bool failed;
        typename Walk::State own;
    };
    phasm_optic optic = closure_of(length_name, std::move(walk), sizeof(Progress));
    optic.maximum = maximum;
    optic.next = [](void *context, void *place, size_t index, void *state) -> void * {
        Progress *progress = static_cast<Progress *>(state);
        progress->failed =
            (index > 0 && progress->failed) || !succeeds([=]() -> bool {
                progress->item = static_cast<const Walk *>(context)->next(
                    *static_cast<typename Walk::Place *>(place), index, &progress->own);
                return true;
            });
        /* A walk that failed gives nulls without end, so it cannot pass for a short one. */
        progress->item = progress->failed ? nullptr : progress->item;
        return progress->item || progress->failed ? &progress->item : nullptr;
    };
    return phasm_deref(phasm_custom(node, &optic));
}

template <class T, class Function>
struct Iterating {
    using Place = T;
    using State = Result<Function, T *, std::nullptr_t>;
    using Target = typename std::remove_pointer<State>::type;

    void *next(T &place, size_t index, State *item) const {
        *item = detail::run(function, std::addressof(place), index > 0 ? *item : nullptr);
        return erased(*item);
    }

    Function function;
};

} // namespace detail
} // namespace phasm

#endif
