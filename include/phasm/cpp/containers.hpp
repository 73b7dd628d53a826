/* The optics of containers, maps, optionals and variants. Include phasm.hpp, not this.
 *
 * Where the model decides a container's shape, two siblings are added: a view of the shape, whose
 * setter changes it, and a view of the elements' addresses. phasm writes a length or tag before
 * what it governs. But it first probes with nothing written, when an element may not exist yet, so
 * a spare one stands in. Nothing is ever written to the spare. */
#ifndef PHASM_CPP_CONTAINERS_HPP
#define PHASM_CPP_CONTAINERS_HPP

#include "closures.hpp"

#include <array>
#include <cstdint>
#include <iterator>
#include <vector>

#if __cplusplus >= 201703L
#include <variant>
#endif

namespace phasm {
namespace detail {

template <class From, class To>
using SameConst = typename std::conditional<std::is_const<From>::value, const To, To>::type;

template <class T>
struct Spare {
    static_assert(std::is_default_constructible<T>::value,
                  "phasm: the model can create only what has a default constructor");

    /* False if a setter threw, so the real one may never have been made. */
    bool lend(void **address) const {
        *address = object.get();
        return !thrown().happened;
    }

    std::shared_ptr<T> object = std::make_shared<T>();
};

/* ---- Arrays of a known size ----------------------------------------------------------------- */

template <class T>
struct FixedArray {
    static_assert(sizeof(T) == 0, "phasm: this needs a declared array or a std::array; give a "
                                  "container a maximum, and use array() after a pointer");
};
template <class T, size_t Count>
struct FixedArray<T[Count]> : std::integral_constant<size_t, Count> {
    using Element = T;
};
template <class T, size_t Count>
struct FixedArray<std::array<T, Count>> : FixedArray<T[Count]> {};
template <class T, size_t Count>
struct FixedArray<const std::array<T, Count>> : FixedArray<const T[Count]> {};

/* ---- Sequences ------------------------------------------------------------------------------ */

template <class Container>
struct Sequence {
    using Place = Container;
    using Iterator = decltype(std::declval<Container &>().begin());
    using Reference = decltype(*std::declval<Iterator &>());
    static_assert(std::is_lvalue_reference<Reference>::value,
                  "phasm: the elements have no addresses, as in std::vector<bool>; use property");
    using Element = typename std::remove_reference<Reference>::type;
};

/* The model keeps the length. A checked iterator cannot be abandoned, so it is made afresh. */
template <class Container, bool = is_plain_data<typename Sequence<Container>::Iterator>::value>
struct Walking : Sequence<Container> {
    using State = typename Sequence<Container>::Iterator;

    void *next(Container &place, size_t index, State *at) const {
        index > 0 ? static_cast<void>(++*at) : static_cast<void>(new (at) State(place.begin()));
        return *at != place.end() ? erased(std::addressof(**at)) : nullptr;
    }
};

template <class Container>
struct Walking<Container, false> : Sequence<Container> {
    using State = char;

    void *next(Container &place, size_t index, State *) const {
        auto at = std::next(place.begin(), static_cast<std::ptrdiff_t>(index));
        return at != place.end() ? erased(std::addressof(*at)) : nullptr;
    }
};

template <class Container>
struct Resizing {
    using Place = Container;
    using Value = int32_t;

    bool get(const Container &place, int32_t *length) const {
        *length = static_cast<int32_t>(place.size() <= maximum ? place.size() : maximum + 1);
        return true;
    }
    bool accepts(const Container &, int32_t length) const {
        return length >= 0 && static_cast<size_t>(length) <= maximum;
    }
    void set(Container &place, int32_t length) const { place.resize(static_cast<size_t>(length)); }

    size_t maximum;
};

template <class Container>
struct ElementAddresses {
    using Place = Container;
    using Value = void *;

    bool get(Container &place, void **addresses) const {
        size_t index = 0;
        for (auto at = place.begin(); at != place.end() && index < maximum; ++at) {
            addresses[index++] = std::addressof(*at);
        }
        void *stand_in = nullptr;
        bool lent = spare.lend(&stand_in);
        for (; index < maximum; index++) {
            addresses[index] = stand_in;
        }
        return lent;
    }

    size_t maximum;
    Spare<typename Sequence<Container>::Element> spare;
};

/* An axis over a view of `count` addresses. `length` may be null. */
template <class View>
phasm_node *add_addresses(phasm_node *node, const char *name, View view, size_t count,
                          phasm_variable *length) {
    phasm_node *array =
        phasm_array(add_reader(node, name, std::move(view), count), count, sizeof(void *));
    return phasm_deref(length ? phasm_length(array, length) : array);
}

/* ---- Maps ----------------------------------------------------------------------------------- */

inline std::string key_text(const std::string &key) {
    return key;
}
template <class Key, class = typename std::enable_if<std::is_integral<Key>::value ||
                                                     std::is_enum<Key>::value>::type>
std::string key_text(Key key) {
    return std::to_string(static_cast<long long>(key));
}

template <class Map>
struct Keys {
    using Place = Map;

    /* A view's name is part of the binding, so a model of other keys is refused. This is FNV-1a. */
    std::string name() const {
        uint64_t hash = 0xcbf29ce484222325;
        for (const auto &key : keys) {
            for (char c : detail::key_text(key) + '\0') {
                hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
            }
        }
        return "keys_" + std::to_string(hash);
    }

    bool are_distinct() const {
        for (size_t i = 0; i < keys.size(); i++) {
            for (size_t k = 0; k < i; k++) {
                if (keys[i] == keys[k]) {
                    return false;
                }
            }
        }
        return true;
    }

    size_t count_in(const Map &map) const {
        size_t found = 0;
        for (const auto &key : keys) {
            found += map.find(key) != map.end() ? 1U : 0U;
        }
        return found;
    }

    /* How many of the values there are. The others' addresses are left as `absent`. */
    size_t locate(Map &map, void **addresses, void *absent) const {
        size_t found = 0;
        for (const auto &key : keys) {
            auto at = map.find(key);
            found += at != map.end() ? 1U : 0U;
            *addresses++ = at != map.end() ? erased(std::addressof(at->second)) : absent;
        }
        return found;
    }

    std::vector<typename Map::key_type> keys;
};

/* The map has exactly the keys. */
template <class Map>
struct ExactValues : Keys<Map> {
    using Value = void *;

    explicit ExactValues(const Keys<Map> &declared) : Keys<Map>(declared) {}
    bool get(Map &map, void **addresses) const {
        return map.size() == this->keys.size() &&
               this->locate(map, addresses, nullptr) == map.size();
    }
};

/* The number of keys if the map has exactly those, else 0. The model may only add the missing. */
template <class Map>
struct Filling : Keys<Map> {
    using Value = int32_t;

    explicit Filling(const Keys<Map> &declared) : Keys<Map>(declared) {}
    bool get(const Map &map, int32_t *length) const {
        bool exact = map.size() == this->keys.size() && this->count_in(map) == map.size();
        *length = exact ? static_cast<int32_t>(map.size()) : 0;
        return true;
    }
    bool accepts(const Map &map, int32_t length) const {
        return static_cast<size_t>(length) == this->keys.size() &&
               this->count_in(map) == map.size();
    }
    void set(Map &map, int32_t) const {
        for (const auto &key : this->keys) {
            map[key];
        }
    }
};

template <class Map>
struct FilledValues : Keys<Map> {
    using Value = void *;

    explicit FilledValues(const Keys<Map> &declared) : Keys<Map>(declared) {}
    bool get(Map &map, void **addresses) const {
        void *stand_in = nullptr;
        bool lent = spare.lend(&stand_in);
        this->locate(map, addresses, stand_in);
        return lent;
    }

    Spare<typename Map::mapped_type> spare;
};

/* ---- Pointers and optionals ----------------------------------------------------------------- */

/* Anything that tests as a bool and has operator*. */
template <class Holder>
struct Holding {
    using Place = Holder;
    using Value = void *;
    using Target = typename std::remove_reference<decltype(*std::declval<Holder &>())>::type;

    bool get(Holder &place, void **address) const {
        *address = place ? erased(std::addressof(*place)) : nullptr;
        return true;
    }
};

template <class T, class = void>
struct is_holder : std::false_type {};
template <class T>
struct is_holder<T, decltype(void(*std::declval<T &>()))>
    : std::integral_constant<bool, !std::is_array<T>::value> {};

template <class T, class = void>
struct can_emplace : std::false_type {};
template <class T>
struct can_emplace<T, decltype(void(std::declval<T &>().emplace()))> : std::true_type {};

template <class Optional>
struct Presence {
    using Place = Optional;
    using Value = bool;

    bool get(const Optional &place, bool *present) const {
        *present = static_cast<bool>(place);
        return true;
    }
    bool accepts(const Optional &, bool) const { return true; }
    void set(Optional &place, bool present) const {
        if (!present) {
            place.reset();
        } else if (!place) {
            place.emplace();
        }
    }
};

template <class Optional>
struct HeldOrSpare : Holding<Optional> {
    bool get(Optional &place, void **address) const {
        return place ? Holding<Optional>::get(place, address) : spare.lend(address);
    }

    Spare<typename Holding<Optional>::Target> spare;
};

/* ---- Variants ------------------------------------------------------------------------------- */

#if __cplusplus >= 201703L

template <class Variant>
struct Index {
    using Place = Variant;
    using Value = int32_t;

    bool get(const Variant &place, int32_t *index) const {
        *index = static_cast<int32_t>(place.index());
        return !place.valueless_by_exception();
    }
    bool accepts(const Variant &, int32_t index) const {
        return static_cast<size_t>(index) < std::variant_size_v<Variant>;
    }
    template <size_t Candidate = 0>
    void set(Variant &place, int32_t index) const {
        if constexpr (Candidate < std::variant_size_v<Variant>) {
            static_assert(
                std::is_default_constructible_v<std::variant_alternative_t<Candidate, Variant>>,
                "phasm: the model can create only what has a default constructor");
            if (static_cast<size_t>(index) != Candidate) {
                set<Candidate + 1>(place, index);
            } else if (place.index() != Candidate) {
                place.template emplace<Candidate>();
            }
        }
    }
};

/* Only an alternative that the model may switch to needs a spare. */
template <class Variant, size_t Which>
struct Alternative {
    using Place = Variant;
    using Value = void *;
    using Target = std::variant_alternative_t<Which, Variant>;

    bool get(Variant &place, void **address) const {
        *address = erased(std::get_if<Which>(&place));
        if constexpr (!std::is_const_v<Variant>) {
            return *address || spare.lend(address);
        }
        return true;
    }

    std::conditional_t<std::is_const_v<Variant>, char, Spare<Target>> spare{};
};

#endif

} // namespace detail
} // namespace phasm

#endif
