/* The standard library's containers as inputs and as outputs. This file is C++17. */
#include "languages/harness.hpp"

#include <list>
#include <map>
#include <optional>
#include <unordered_map>

using phasm::IN;
using phasm::INOUT;
using phasm::OUT;

namespace {

using Vector = std::vector<double>;
using Amounts = std::map<std::string, double>;

Vector draw_vector(size_t length) {
    Vector values(length);
    for (double &value : values) {
        value = draw();
    }
    return values;
}

void assert_same(const Vector &found, const Vector &expected) {
    assert_int_equal(found.size(), expected.size());
    for (size_t i = 0; i < found.size(); i++) {
        assert_near(found[i], expected[i]);
    }
}

/* What `original` leaves in a second argument that starts as `output`. */
template <class Surrogate, class Function, class Input, class Output>
Output result_of(Surrogate surrogate, Function original, Input input, Output output) {
    call(surrogate, original, input, output);
    return output;
}

template <class Surrogate, class Function, class Value>
Value changed(Surrogate surrogate, Function original, Value value) {
    call(surrogate, original, value);
    return value;
}

template <class Direction>
auto vector_surrogate(Direction length) {
    return phasm::SurrogateBuilder("vector")
        .local<Vector>("v")
        .each(4, "n", length)
        .primitive("v", INOUT)
        .end()
        .finish();
}

} // namespace

TEST(an_output_vector_is_resized_and_a_long_input_goes_to_the_original) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("scale")
        .local<const std::list<double>>("from").each(4, "given", IN).primitive("from", IN).end()
        .local<std::vector<double>>("to").each(4, "made", OUT).primitive("to", OUT).end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    auto scaled = [&](const Vector &values, const Vector &before) {
        auto scale = [](const std::list<double> &from, Vector &to) {
            to.clear();
            for (double value : from) {
                to.push_back(2 * value);
            }
        };
        return result_of(surrogate, scale, std::list<double>(values.begin(), values.end()), before);
    };
    owner.learn([&](size_t round) { scaled(draw_vector(round % 5), {}); });
    assert_same(scaled({0.1, 0.2, 0.3}, {}), {0.2, 0.4, 0.6});
    assert_same(scaled({0.1}, {9, 9, 9, 9, 9, 9}), {0.2});
    assert_same(scaled({}, {9}), {});
    assert_int_equal(owner.answered(), 3);
    assert_same(scaled(Vector(5, 0.25), {}), Vector(5, 0.5));
    assert_int_equal(owner.count(PHASM_FALLBACK_LENGTH), 1);
}

TEST(nested_output_vectors_are_made_from_nothing) {
    using Rows = std::vector<Vector>;
    auto surrogate = phasm::SurrogateBuilder("rows")
                         .local_primitive<double>("x", IN)
                         .local<Rows>("rows")
                         .each(3, "rows", OUT)
                         .each(3, "columns", OUT)
                         .primitive("cell", OUT)
                         .end()
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto spread = [](double x, Rows &rows) { rows = {{x}, {2 * x, 3 * x}}; };
    owner.learn([&](size_t) { result_of(surrogate, spread, draw(), Rows()); });
    for (const Rows &before : {Rows(), Rows(3, Vector(3, 9))}) {
        Rows rows = result_of(surrogate, spread, 0.25, before);
        assert_int_equal(rows.size(), 2);
        assert_same(rows[0], {0.25});
        assert_same(rows[1], {0.5, 0.75});
    }
    assert_int_equal(owner.answered(), 2);
}

TEST(an_original_that_changes_an_input_length_is_reported_and_not_captured) {
    auto surrogate = vector_surrogate(IN);
    Owner owner(surrogate);
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    changed(
        surrogate, [](Vector &v) { v.push_back(1); }, Vector{1, 2});
    changed(
        surrogate, [](Vector &v) { Vector().swap(v); }, Vector{1, 2});
    assert_int_equal(owner.count(PHASM_COUNT_UNRECORDED), 2);
    assert_logged("a model cannot do");
}

TEST(an_inout_vector_shrinks) {
    auto surrogate = vector_surrogate(INOUT);
    Owner owner(surrogate);
    auto drop_first = [](Vector &v) { v.erase(v.begin()); };
    owner.learn([&](size_t round) { changed(surrogate, drop_first, draw_vector(1 + round % 4)); });
    assert_same(changed(surrogate, drop_first, Vector{0.1, 0.2, 0.3}), {0.2, 0.3});
    assert_int_equal(owner.answered(), 1);
}

TEST(a_vector_grows_when_bound_twice_and_falls_back_when_inout) {
    // clang-format off
    auto twice = phasm::SurrogateBuilder("grow")
        .local<std::vector<double>>("v")
            .each(3, "had", IN).primitive("before", IN)
            .each(4, "has", OUT).primitive("after", OUT)
        .end()
        .finish();
    // clang-format on
    auto once = vector_surrogate(INOUT);
    Owner owners[] = {Owner(twice), Owner(once)};
    auto push_front = [](Vector &v) { v.insert(v.begin(), 0.5); };
    for (size_t i = 0; i < 2; i++) {
        auto surrogate = i == 0 ? twice : once;
        owners[i].learn(
            [&](size_t round) { changed(surrogate, push_front, draw_vector(round % 4)); });
        assert_same(changed(surrogate, push_front, Vector{0.1, 0.2}), {0.5, 0.1, 0.2});
    }
    assert_int_equal(owners[0].answered(), 1);
    assert_int_equal(owners[1].count(PHASM_FALLBACK_LENGTH), 1);
}

namespace {

struct Fragile {
    static inline bool breaking = false;

    Fragile() {
        if (breaking) {
            throw std::length_error("fragile");
        }
    }

    double value = 0;
};

} // namespace

TEST(a_resize_that_throws_comes_out_of_call) {
    auto surrogate = phasm::SurrogateBuilder("fragile")
                         .local_primitive<double>("x", IN)
                         .local<std::vector<Fragile>>("v")
                         .each(2, "n", OUT)
                         .primitive("value", &Fragile::value, OUT)
                         .end()
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto wrap = [](double x, std::vector<Fragile> &v) { v.emplace_back().value = x; };
    owner.learn([&](size_t) { result_of(surrogate, wrap, draw(), std::vector<Fragile>()); });
    Fragile::breaking = true;
    try {
        result_of(
            surrogate, [](double, auto &) { fail(); }, 0.5, std::vector<Fragile>());
    } catch (const std::length_error &) {
        Fragile::breaking = false;
    }
    assert_false(Fragile::breaking);
    assert_near(result_of(surrogate, wrap, 0.5, std::vector<Fragile>()).at(0).value, 0.5);
}

namespace {

auto burn_surrogate(std::vector<std::string> fuels) {
    // clang-format off
    return phasm::SurrogateBuilder("burn")
        .local<const Amounts>("fuels").keys(std::move(fuels)).primitive("fuel", IN).end()
        .local<Amounts>("products").keys({"H2O", "CO2"}, "count", OUT).primitive("made", OUT).end()
        .finish();
    // clang-format on
}

void burn(const Amounts &fuels, Amounts &products) {
    double total = 0;
    for (const auto &fuel : fuels) {
        total += fuel.second;
    }
    products["H2O"] = total;
    products["CO2"] = 2 * fuels.begin()->second;
}

} // namespace

TEST(a_map_is_answered_only_with_its_declared_keys) {
    auto surrogate = burn_surrogate({"H2", "C"});
    Owner owner(surrogate);
    auto burnt = [&](const Amounts &fuels, const Amounts &before) {
        return result_of(surrogate, burn, fuels, before);
    };
    owner.learn([&](size_t) { burnt({{"C", draw()}, {"H2", draw()}}, {}); });
    Amounts products = burnt({{"C", 0.25}, {"H2", 0.5}}, {{"CO2", 9}});
    assert_int_equal(products.size(), 2);
    assert_near(products.at("H2O"), 0.75);
    assert_near(products.at("CO2"), 0.5);
    assert_int_equal(owner.answered(), 1);

    assert_true(burnt({{"C", 0.25}}, {}).at("H2O") == 0.25);
    assert_true(burnt({{"C", 0.25}, {"S", 0.5}}, {}).at("H2O") == 0.75);
    assert_true(burnt({{"C", 0.25}, {"H2", 0.5}, {"S", 1}}, {}).at("H2O") == 1.75);
    assert_int_equal(burnt({{"C", 0.25}, {"H2", 0.5}}, {{"ash", 1}}).size(), 3);
    assert_int_equal(owner.count(PHASM_COUNT_FALLBACKS), 4);
}

TEST(a_model_of_other_keys_is_refused) {
    const Amounts fuels = {{"C", 0.25}, {"H2", 0.5}};
    {
        auto trained = burn_surrogate({"H2", "C"});
        Owner(trained).learn([&](size_t) {
            result_of(trained, burn, Amounts{{"C", draw()}, {"H2", draw()}}, Amounts());
        });
    }
    auto reordered = burn_surrogate({"C", "H2"});
    phasm_set_mode(reordered, PHASM_MODE_INFER);
    assert_true(result_of(reordered, burn, fuels, Amounts()).at("CO2") == 0.5);
    assert_int_equal(phasm_count(reordered, PHASM_FALLBACK_NO_MODEL), 1);
    phasm_free(reordered);
    assert_refused(burn_surrogate({"C", "C"}));
    assert_logged("each once");
}

TEST(a_call_that_would_leave_other_keys_goes_to_the_original) {
    using Table = std::unordered_map<int, double>;
    auto surrogate = phasm::SurrogateBuilder("table")
                         .local_primitive<bool>("full", IN)
                         .local<Table>("table")
                         .keys({1, 2}, "count", OUT)
                         .primitive("entry", OUT)
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto fill = [](bool full, Table &table) { table[1] = 10, table[full ? 2 : 3] = 20; };
    owner.learn([&](size_t round) { result_of(surrogate, fill, round % 2 == 0, Table()); });
    assert_near(result_of(surrogate, fill, true, Table()).at(2), 20.0);
    assert_true(result_of(surrogate, fill, false, Table()) == Table({{1, 10}, {3, 20}}));
    assert_int_equal(owner.answered(), 1);
}

TEST(numeric_keys_can_be_fixed_variables) {
    using Table = std::map<int, double>;
    auto surrogate = phasm::SurrogateBuilder("table")
                         .local<Table>("table")
                         .each(2, "n", IN)
                         .primitive("key", &Table::value_type::first, IN)
                         .fixed()
                         .primitive("entry", &Table::value_type::second, INOUT)
                         .end()
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto weigh = [](Table &table) {
        for (auto &entry : table) {
            entry.second *= entry.first;
        }
    };
    owner.learn([&](size_t) { changed(surrogate, weigh, Table{{2, draw()}, {3, draw()}}); });
    assert_near(changed(surrogate, weigh, Table{{2, 0.5}, {3, 0.5}}).at(3), 1.5);
    assert_true(changed(surrogate, weigh, Table{{2, 0.5}, {4, 0.5}}).at(4) == 2);
    assert_int_equal(owner.answered(), 1);
    assert_int_equal(owner.count(PHASM_FALLBACK_FIXED), 1);
}

TEST(an_optional_output_is_filled_or_emptied) {
    using Maybe = std::optional<double>;
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("maybe")
        .local<const Maybe>("x").optional("has_x", IN).primitive("x", IN).end()
        .local<Maybe>("y").optional("has_y", OUT).primitive("y", OUT).end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    auto negate = [](const Maybe &x, Maybe &y) { y = x ? Maybe(-*x) : Maybe(); };
    owner.learn([&](size_t round) {
        result_of(surrogate, negate, round % 2 ? Maybe(draw()) : Maybe(), Maybe());
    });
    assert_near(result_of(surrogate, negate, Maybe(0.5), Maybe()).value(), -0.5);
    assert_false(result_of(surrogate, negate, Maybe(), Maybe(9)).has_value());
    assert_int_equal(owner.answered(), 2);
}

TEST(a_container_inside_an_optional_output_is_refused) {
    assert_refused(phasm::SurrogateBuilder("nested")
                       .local_primitive<double>("x", IN)
                       .local<std::optional<Vector>>("y")
                       .optional("has_y", OUT)
                       .each(2, "n", OUT)
                       .primitive("y", OUT)
                       .end()
                       .end()
                       .finish());
    assert_logged("the model may choose the case by \"has_y\"");
}

TEST(smart_pointers_are_followed_and_an_empty_output_goes_to_the_original) {
    using Unique = std::unique_ptr<double>;
    using Shared = std::shared_ptr<double>;
    auto surrogate = phasm::SurrogateBuilder("pointers")
                         .local<Unique>("x")
                         .optional("has_x", IN)
                         .primitive("x", IN)
                         .end()
                         .local<Shared>("y")
                         .deref()
                         .primitive("y", OUT)
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto copied = [&](Unique from, Shared to) {
        auto copy = [](const Unique &x, Shared &y) {
            *(y ? y : y = std::make_shared<double>()) = x ? *x : 3;
        };
        return *result_of(surrogate, copy, std::move(from), std::move(to));
    };
    Shared target = std::make_shared<double>();
    owner.learn([&](size_t round) {
        copied(round % 2 ? std::make_unique<double>(draw()) : nullptr, target);
    });
    assert_near(copied(std::make_unique<double>(0.5), target), 0.5);
    assert_near(copied(nullptr, target), 3.0);
    assert_int_equal(owner.answered(), 2);
    assert_true(copied(nullptr, nullptr) == 3);
    assert_int_equal(owner.count(PHASM_FALLBACK_NULL), 1);
}

namespace {

struct Disc {
    double radius;
};
using Figure = std::variant<std::monostate, double, Disc, std::string>;

} // namespace

TEST(a_variant_output_changes_alternative_and_an_unseen_one_goes_to_the_original) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("figure")
        .local<Figure>("from").variant("was", IN)
            .alternative<double>().primitive("side", IN)
            .alternative<Disc>().primitive("radius", &Disc::radius, IN).end()
        .end().end()
        .local<Figure>("to").variant("is", OUT)
            .alternative<1>().primitive("new_side", OUT)
            .alternative<2>().primitive("new_radius", &Disc::radius, OUT).end()
        .end().end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    auto swapped = [&](const Figure &figure) {
        auto swap = [](const Figure &from, Figure &to) {
            const double *side = std::get_if<double>(&from);
            const Disc *disc = std::get_if<Disc>(&from);
            to = side ? Figure(Disc{*side / 2}) : disc ? Figure(2 * disc->radius) : from;
        };
        return result_of(surrogate, swap, figure, Figure(std::string(100, 'x')));
    };
    owner.learn([&](size_t round) {
        swapped(round % 3 == 0 ? Figure() : round % 3 == 1 ? Figure(draw()) : Figure(Disc{draw()}));
    });
    assert_near(std::get<Disc>(swapped(0.5)).radius, 0.25);
    assert_near(std::get<double>(swapped(Disc{0.25})), 0.5);
    assert_int_equal(swapped(Figure()).index(), 0);
    assert_int_equal(owner.answered(), 3);
    assert_true(std::get<std::string>(swapped(std::string("word"))) == "word");
    assert_int_equal(owner.count(PHASM_FALLBACK_CATEGORY), 1);
}

int main() {
    const CMUnitTest tests[] = {
        SANDBOXED(an_output_vector_is_resized_and_a_long_input_goes_to_the_original),
        SANDBOXED(nested_output_vectors_are_made_from_nothing),
        SANDBOXED(an_original_that_changes_an_input_length_is_reported_and_not_captured),
        SANDBOXED(an_inout_vector_shrinks),
        SANDBOXED(a_vector_grows_when_bound_twice_and_falls_back_when_inout),
        SANDBOXED(a_resize_that_throws_comes_out_of_call),
        SANDBOXED(a_map_is_answered_only_with_its_declared_keys),
        SANDBOXED(a_model_of_other_keys_is_refused),
        SANDBOXED(a_call_that_would_leave_other_keys_goes_to_the_original),
        SANDBOXED(numeric_keys_can_be_fixed_variables),
        SANDBOXED(an_optional_output_is_filled_or_emptied),
        SANDBOXED(a_container_inside_an_optional_output_is_refused),
        SANDBOXED(smart_pointers_are_followed_and_an_empty_output_goes_to_the_original),
        SANDBOXED(a_variant_output_changes_alternative_and_an_unseen_one_goes_to_the_original),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
