/* The typed cursor: a place in the program's data, and the steps that its type allows. Include
 * phasm.hpp, not this.
 *
 * A step returns the cursor one level down; end() and a leaf return the one above. */
#ifndef PHASM_CPP_CURSOR_HPP
#define PHASM_CPP_CURSOR_HPP

#include "containers.hpp"

#include <cstring>

namespace phasm {
namespace detail {

/* The default of a type that the caller may state, as a check, or leave to be deduced. */
struct Deduced {};

template <class Stated, class Actual>
struct Checked {
    static_assert(std::is_same<Stated, Deduced>::value ||
                      std::is_same<const Stated, const Actual>::value,
                  "phasm: the stated type is not the type at this place");
    using type = SameConst<Stated, Actual>;
};

/* In the Itanium ABI, which gcc and clang follow, a pointer to a data member is its offset. */
template <class T, class Member, class Class>
size_t offset_in(Member Class::*member) {
    static_assert(std::is_same<const Class, const T>::value || std::is_base_of<Class, T>::value,
                  "phasm: the member belongs to another class");
    static_assert(!std::is_function<Member>::value,
                  "phasm: this is a member function; use accessor or property");
    Member T::*own = member;
    size_t offset = 0;
    static_assert(sizeof own == sizeof offset, "phasm: this C++ ABI is not supported");
    std::memcpy(&offset, &own, sizeof offset);
    return offset;
}

template <class Variant, class Parent>
class Choice;

/* Stands on a T. `Parent` is what end() returns. */
template <class T, class Parent>
class Cursor : public Descriptions<Cursor<T, Parent>> {
    template <class U>
    using Below = Cursor<U, Cursor>;
    template <class Stated, class Actual>
    using BelowAs = Below<typename Checked<Stated, Actual>::type>;

public:
    Cursor(std::shared_ptr<Draft> draft, Parent parent, phasm_node *node)
        : Descriptions<Cursor>(std::move(draft)), parent_(std::move(parent)), node_(node) {}

    Parent end() const { return parent_; }

    /* ---- Leaves ----------------------------------------------------------------------------- */

    /* The value here is a model variable. Closes this level. */
    template <class Stated = Deduced, phasm_direction D>
    Parent primitive(const Name &name, Direction<D>) const {
        using Value = typename Checked<Stated, T>::type;
        static_assert(pointee_code<Value *>::value != 0,
                      "phasm: a leaf needs a number, bool or enum; step into structs, arrays and "
                      "pointers first");
        static_assert(D == PHASM_IN || !std::is_const<Value>::value,
                      "phasm: an output cannot be written through const");
        declare(node(name), pointee_code<Value *>::value, name, D);
        return parent_;
    }

    /* A member and its leaf at once, under one name. Stays at this level. */
    template <class Member, class Class, phasm_direction D>
    Cursor primitive(const Name &name, Member Class::*member, Direction<D> direction) const {
        return field(name, member).primitive(name, direction);
    }

    /* ---- Lenses ----------------------------------------------------------------------------- */

    /* A data member, which costs nothing in a call. */
    template <class Member, class Class>
    Below<SameConst<T, Member>> field(const Name &name, Member Class::*member) const {
        return below(phasm_field(node(name), name.text, offset_in<T>(member)));
    }

    /* One element of a declared array or a std::array. */
    template <size_t Position, class Array = T>
    Below<typename FixedArray<Array>::Element> element() const {
        static_assert(Position < FixedArray<Array>::value, "phasm: the array is shorter than that");
        std::string name = "[" + std::to_string(Position) + "]";
        return below(phasm_field(node(), name.c_str(),
                                 Position * sizeof(typename FixedArray<Array>::Element)));
    }

    /* The target of a pointer, smart pointer or optional. An empty one goes to the original. */
    template <class Holder = T, class = typename std::enable_if<is_holder<Holder>::value>::type>
    Below<typename Holding<Holder>::Target> deref() const {
        return below(target<Holder>(std::is_pointer<Holder>()));
    }

    /* `function` takes a T *, or is a member function, and returns a pointer or a reference. */
    template <class Stated = Deduced, class Function>
    BelowAs<Stated, typename Accessing<T, Function>::Target> accessor(const Name &name,
                                                                      Function function) const {
        return below(add_lens(node(name), name.text, Accessing<T, Function>{std::move(function)}));
    }

    template <class Stated = Deduced, class Function>
    BelowAs<Stated, typename Accessing<T, Function>::Target> accessor(Function function) const {
        return accessor<Stated>(Name("accessor", nullptr, 0), std::move(function));
    }

    /* ---- Views: the steps below see a copy of what the getter gives ---------------------------
     */

    /* `getter` takes a const T &, or is a member function. */
    template <class Getter>
    Below<const typename Getting<T, Getter>::Value> property(const Name &name,
                                                             Getter getter) const {
        return below(add_reader(node(name), name.text, Getting<T, Getter>{std::move(getter)}));
    }

    /* `setter` takes a T & and the value, or is a member function. */
    template <class Getter, class Setter>
    Below<typename Getting<T, Getter>::Value> property(const Name &name, Getter getter,
                                                       Setter setter) const {
        return below(add_writer(*this->draft_, node(name), name.text,
                                Property<T, Getter, Setter>(std::move(getter), std::move(setter))));
    }

    /* The T is replaced by what `factory` makes of the value. If that throws, or returns an empty
     * optional or smart pointer, nothing is written and the original runs. */
    template <class Getter, class Factory>
    Below<typename Getting<T, Getter>::Value> iso(const Name &name, Getter getter,
                                                  Factory factory) const {
        return below(
            add_writer(*this->draft_, node(name), name.text,
                       Rebuilding<T, Getter, Factory>(std::move(getter), std::move(factory))));
    }

    /* An optic of the C API that leads to a U. Its functions must not throw. */
    template <class U>
    Below<U> custom(const phasm_optic &optic) const {
        return below(phasm_custom(node(), &optic));
    }

    /* ---- Traversals: each adds an axis ------------------------------------------------------ */

    /* This place is the first of `count`, `step` elements apart. */
    template <class Stated = Deduced>
    BelowAs<Stated, T> array(size_t count, size_t step = 1) const {
        /* A product that would wrap becomes a stride that phasm_array refuses. */
        size_t bytes = step <= SIZE_MAX / sizeof(T) ? step * sizeof(T) : SIZE_MAX;
        return below(phasm_array(node(), count, bytes));
    }

    /* Every element of a declared array or a std::array. */
    template <class Array = T>
    Below<typename FixedArray<Array>::Element> each() const {
        return below(phasm_array(node(), FixedArray<Array>::value,
                                 sizeof(typename FixedArray<Array>::Element)));
    }

    /* Straight after either of those: its length, or a factor of its step, is in this variable. */
    Cursor length(const Name &variable) const {
        phasm_length(node(variable), this->draft_->find(variable.text));
        return *this;
    }

    Cursor stride(const Name &variable) const {
        phasm_stride(node(variable), this->draft_->find(variable.text));
        return *this;
    }

    /* Every element of a container, whose length becomes a variable. IN: the original keeps the
     * length. OUT: the original sets it. INOUT: the original may shorten it. */
    template <class Container = T>
    Below<typename Sequence<Container>::Element> each(size_t maximum, const Name &length_name,
                                                      Direction<PHASM_IN>) const {
        phasm_node *items =
            add_walk(node(length_name), length_name.text, maximum, Walking<Container>());
        return with_control(items, length_name);
    }

    template <phasm_direction D, class Container = T,
              class = typename std::enable_if<D != PHASM_IN>::type>
    Below<typename Sequence<Container>::Element> each(size_t maximum, const Name &length_name,
                                                      Direction<D>) const {
        phasm_variable *count = shape("size", Resizing<Container>{maximum}, length_name, D);
        return below(add_addresses(node(length_name), "elements",
                                   ElementAddresses<Container>{maximum, {}}, maximum, count));
    }

    /* The values of a map, in this order. A map with other keys goes to the original. */
    template <class Map = T>
    Below<SameConst<Map, typename Map::mapped_type>>
    keys(std::vector<typename Map::key_type> declared) const {
        Keys<Map> known = distinct<Map>(std::move(declared));
        return below(add_addresses(node(), known.name().c_str(), ExactValues<Map>(known),
                                   known.keys.size(), nullptr));
    }

    /* The same for a map that the original fills. The model learns which calls leave exactly these
     * keys, in the variable `count_name`, and hands the others to the original. */
    template <class Map = T>
    Below<typename Map::mapped_type> keys(std::vector<typename Map::key_type> declared,
                                          const Name &count_name, Direction<PHASM_OUT>) const {
        Keys<Map> known = distinct<Map>(std::move(declared));
        phasm_variable *count =
            phasm_as_category(shape("size", Filling<Map>(known), count_name, PHASM_OUT));
        return below(add_addresses(node(count_name), known.name().c_str(), FilledValues<Map>(known),
                                   known.keys.size(), count));
    }

    /* Every link of the list that starts at this place and continues through `next`. */
    template <class Link, class Class>
    Below<T> list(Link *Class::*next, size_t maximum, const Name &length_name) const {
        static_assert(std::is_same<const Link, const T>::value,
                      "phasm: the member does not point to the next link");
        return with_control(
            phasm_list(node(length_name), offset_in<T>(next), maximum, length_name.text),
            length_name);
    }

    /* `U *next(T *, U *previous)` gives the first for null, and null after the last. */
    template <class Function>
    Below<typename Iterating<T, Function>::Target> iterate(Function next, size_t maximum,
                                                           const Name &length_name) const {
        phasm_node *items = add_walk(node(length_name), length_name.text, maximum,
                                     Iterating<T, Function>{std::move(next)});
        return with_control(items, length_name);
    }

    /* ---- Prisms ----------------------------------------------------------------------------- */

    /* This place itself may be null, as a local's pointer or an accessor's. Stays at this level. */
    Cursor nullable(const Name &presence_name) const {
        phasm_node *present = phasm_optional(node(presence_name), presence_name.text);
        this->draft_->latest = this->draft_->find(presence_name.text);
        return {this->draft_, parent_, present};
    }

    /* The target of a pointer, smart pointer or optional, whose presence becomes a variable. IN:
     * the original keeps the presence. OUT or INOUT, for an optional: the original sets it. */
    template <class Holder = T>
    Below<typename Holding<Holder>::Target> optional(const Name &presence_name,
                                                     Direction<PHASM_IN>) const {
        return deref().nullable(presence_name);
    }

    template <phasm_direction D, class Holder = T,
              class = typename std::enable_if<D != PHASM_IN>::type>
    Below<typename Holding<Holder>::Target> optional(const Name &presence_name,
                                                     Direction<D>) const {
        static_assert(can_emplace<Holder>::value,
                      "phasm: the model can fill or empty only an optional of a type with a "
                      "default constructor; it cannot allocate for a pointer");
        phasm_variable *present = shape("has_value", Presence<Holder>(), presence_name, D);
        return below(phasm_case(add_lens(node(), "value", HeldOrSpare<Holder>()), present, 1));
    }

    /* This place holds a value only while the integer or enum variable `tag` equals `value`. */
    template <class Integer>
    Below<T> when(const Name &tag, Integer value) const {
        return below(phasm_case(node(tag), this->draft_->find(tag.text), static_cast<long>(value)));
    }

#if __cplusplus >= 201703L
    /* A std::variant, whose index becomes a variable. Unless that is an output, its alternatives
     * are const: to assign to a variant is to choose one. */
    template <phasm_direction D>
    auto variant(const Name &index_name, Direction<D>) const {
        using Variant = std::conditional_t<D == PHASM_IN, const T, T>;
        phasm_variable *index = nullptr;
        if constexpr (D == PHASM_IN) {
            index = declare(add_reader(node(index_name), "index", Index<Variant>()), PHASM_INT32,
                            index_name, D);
        } else {
            index = shape("index", Index<Variant>(), index_name, D);
        }
        return Choice<Variant, Cursor>(this->draft_, *this, node(), phasm_as_category(index));
    }
#endif

private:
    /* What any Below<U> is made from. */
    struct Step {
        template <class U>
        operator Below<U>() const {
            return {from.draft_, from, node};
        }

        const Cursor &from;
        phasm_node *node;
    };

    Step below(phasm_node *child) const {
        return {*this, child};
    }

    /* Descriptions that follow are of the length that a traversal made. */
    Step with_control(phasm_node *child, const Name &name) const {
        this->draft_->latest = this->draft_->find(name.text);
        return below(child);
    }

    phasm_node *node() const {
        return this->draft_->builder ? node_ : nullptr;
    }

    phasm_node *node(const Name &name) const {
        return static_cast<phasm_node *>(phasm_at(node(), name.file, name.line));
    }

    phasm_variable *declare(phasm_node *place, int type, const Name &name,
                            phasm_direction direction) const {
        return this->draft_->latest = phasm_primitive(place, type, name.text, direction);
    }

    /* A length, presence or index that the model writes. */
    template <class View>
    phasm_variable *shape(const char *what, View view, const Name &name,
                          phasm_direction direction) const {
        return declare(add_writer(*this->draft_, node(name), what, std::move(view)),
                       type_code<typename View::Value>::value, name, direction);
    }

    template <class Holder>
    phasm_node *target(std::true_type) const {
        return phasm_deref(node());
    }

    template <class Holder>
    phasm_node *target(std::false_type) const {
        return add_lens(node(), "get", Holding<Holder>());
    }

    template <class Map>
    Keys<Map> distinct(std::vector<typename Map::key_type> declared) const {
        Keys<Map> known{std::move(declared)};
        if (known.keys.empty() || !known.are_distinct()) {
            phasm_refuse_binding(this->draft_->builder, "keys() needs one key or more, each once");
        }
        return known;
    }

    Parent parent_;
    phasm_node *node_;
};

#if __cplusplus >= 201703L

/* Stands on a variant whose index is declared. */
template <class Variant, class Parent>
class Choice {
public:
    Choice(std::shared_ptr<Draft> draft, Parent parent, phasm_node *node, phasm_variable *index)
        : draft_(std::move(draft)), parent_(std::move(parent)), node_(node), index_(index) {}

    Parent end() const { return parent_; }

    /* An alternative, by its index or its type. One that holds nothing needs no step. */
    template <size_t Which>
    Cursor<std::variant_alternative_t<Which, Variant>, Choice> alternative() const {
        phasm_node *held =
            add_lens(draft_->builder ? node_ : nullptr, "get", Alternative<Variant, Which>());
        return {draft_, *this, phasm_case(held, index_, static_cast<long>(Which))};
    }

    template <class U>
    auto alternative() const {
        return alternative<index_of<U>(static_cast<const Variant *>(nullptr))>();
    }

private:
    template <class U, class... Types>
    static constexpr size_t index_of(const std::variant<Types...> *) {
        static_assert((size_t{std::is_same_v<U, Types>} + ...) == 1,
                      "phasm: the variant does not have this type exactly once");
        size_t index = 0;
        static_cast<void>(((std::is_same_v<U, Types> || (index++, false)) || ...));
        return index;
    }

    std::shared_ptr<Draft> draft_;
    Parent parent_;
    phasm_node *node_;
    phasm_variable *index_;
};

#endif

} // namespace detail
} // namespace phasm

#endif
