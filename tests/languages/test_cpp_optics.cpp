/* The C++ cursor on C data and on classes. This file is C++11. */
#include "languages/harness.hpp"

#include <stdexcept>

using phasm::IN;
using phasm::INOUT;
using phasm::OUT;

static size_t allocations;

/* Not inlined, or gcc sees free() meet operator new. */
__attribute__((noinline)) void *operator new(size_t size) {
    allocations++;
    return std::malloc(size);
}
__attribute__((noinline)) void *operator new(size_t size, const std::nothrow_t &) noexcept {
    return operator new(size);
}
__attribute__((noinline)) void operator delete(void *memory) noexcept {
    std::free(memory);
}
__attribute__((noinline)) void operator delete(void *memory, size_t) noexcept {
    std::free(memory);
}

namespace {

struct Tagged {
    virtual ~Tagged() = default;
    int untouched = 42;
};
struct Massive {
    double mass = 0;
};
struct Body : Tagged, Massive {
    std::array<double, 2> position{};
    double velocity[2] = {};
};

} // namespace

TEST(members_of_bases_and_arrays_are_found_by_member_pointer) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("drift")
        .local<Body>("body")
            .primitive("mass", &Body::mass, IN)
            .field("velocity", &Body::velocity).element<1>().primitive("rise", IN).end()
            .field("position", &Body::position).each().primitive("position", INOUT).end()
        .end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    auto drifted = [&](double mass, double rise, double x, double y) -> Body {
        Body body;
        body.mass = mass;
        body.velocity[1] = rise;
        body.position = {{x, y}};
        call(
            surrogate, [](Body &b) { b.position[0] += b.mass, b.position[1] += b.velocity[1]; },
            body);
        return body;
    };
    owner.learn([&](size_t) { drifted(draw(), draw(), draw(), draw()); });
    Body body = drifted(0.1, 0.2, 0.3, 0.4);
    assert_near(body.position[0], 0.4);
    assert_near(body.position[1], 0.6);
    assert_int_equal(body.untouched, 42);
    assert_int_equal(owner.answered(), 1);
}

namespace {

struct Link {
    double weight;
    Link *next;
};
enum Kind {
    CIRCLE,
    SQUARE
};
union Size {
    double radius;
    float side;
};
struct Shape {
    Kind kind;
    Size size;
    int count;
    int step;
    double *samples;
    Link *links;
};

} // namespace

TEST(c_optics_give_the_binding_that_the_macros_give) {
    // clang-format off
    Owner from_cpp(phasm::SurrogateBuilder("shape")
        .local<Shape>("shape").nullable("has_shape")
            .primitive("kind", &Shape::kind, IN)
            .primitive("count", &Shape::count, IN)
            .primitive("step", &Shape::step, IN)
            .field("size", &Shape::size)
                .when("kind", CIRCLE).primitive("radius", &Size::radius, IN).end()
                .when("kind", SQUARE).primitive("side", &Size::side, IN).end()
            .end()
            .field("samples", &Shape::samples).deref()
                .array(8, 2).length("count").stride("step").primitive("samples", OUT)
            .end().end()
            .field("links", &Shape::links).deref()
                .list(&Link::next, 4, "links").primitive("weight", &Link::weight, IN).end()
            .end().end()
        .end()
        .finish());
    // clang-format on
    phasm_builder *b = phasm_builder_new("shape");
    auto shape = PHASM_OPTIONAL(PHASM_LOCAL(b, Shape, "shape"), "has_shape");
    phasm_variable *kind = PHASM_PRIMITIVE(PHASM_FIELD(shape, kind), "kind", PHASM_IN);
    phasm_variable *count = PHASM_PRIMITIVE(PHASM_FIELD(shape, count), "count", PHASM_IN);
    phasm_variable *step = PHASM_PRIMITIVE(PHASM_FIELD(shape, step), "step", PHASM_IN);
    auto size = PHASM_FIELD(shape, size);
    PHASM_PRIMITIVE(PHASM_FIELD(PHASM_CASE(size, kind, CIRCLE), radius), "radius", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(PHASM_CASE(size, kind, SQUARE), side), "side", PHASM_IN);
    auto samples = PHASM_STRIDED(PHASM_DEREF(PHASM_FIELD(shape, samples)), 8, 2);
    PHASM_PRIMITIVE(PHASM_STRIDE(PHASM_LENGTH(samples, count), step), "samples", PHASM_OUT);
    auto link = PHASM_LIST(PHASM_DEREF(PHASM_FIELD(shape, links)), next, 4, "links");
    PHASM_PRIMITIVE(PHASM_FIELD(link, weight), "weight", PHASM_IN);
    Owner from_c(phasm_finish(b));
    assert_string_equal(from_cpp.json().c_str(), from_c.json().c_str());
}

namespace {

/* Each way in can be made to throw. */
class Tank {
public:
    enum Fault {
        NONE,
        ACCESSOR,
        GETTER,
        SETTER,
        ITERATOR
    };

    Tank(double inflow, double level, Fault fault = NONE)
        : inflow_(inflow), level_(level), fault_(fault) {}

    const double *inflow() const { return check(ACCESSOR), inflow_ > 0 ? &inflow_ : nullptr; }
    double level() const { return check(GETTER), level_; }
    void set_level(double level) { check(SETTER), level_ = level; }
    const double *leak_after(const double *previous) const {
        check(ITERATOR);
        return !previous && level_ > 0 ? &leak_ : nullptr;
    }

    void fill() { level_ += std::fmax(inflow_, 0) - (level_ > 0 ? leak_ : 0); }
    double true_level() const { return level_; }

private:
    void check(Fault where) const {
        if (fault_ == where) {
            throw std::range_error("tank");
        }
    }

    double inflow_;
    double level_;
    double leak_ = 0.125;
    Fault fault_;
};

class TankTest : public Owner {
public:
    TankTest() : TankTest(build()) {}

    double filled(Tank tank) const {
        call(
            surrogate_, [](Tank &own) { own.fill(); }, tank);
        return tank.true_level();
    }

private:
    explicit TankTest(phasm::Surrogate<Tank> surrogate) : Owner(surrogate), surrogate_(surrogate) {
        learn([&](size_t) { filled(Tank(draw(), draw())); });
    }

    static phasm::Surrogate<Tank> build() {
        auto next_leak = [](Tank *tank, const double *leak) { return tank->leak_after(leak); };
        // clang-format off
        return phasm::SurrogateBuilder("tank")
            .local<Tank>("tank")
                .accessor("inflow", &Tank::inflow).nullable("has_inflow").primitive("inflow", IN)
                .iterate(next_leak, 1, "leaks").primitive("leak", IN)
                .property("level", &Tank::level, &Tank::set_level).primitive("level", INOUT)
            .end()
            .finish();
        // clang-format on
    }

    phasm::Surrogate<Tank> surrogate_;
};

} // namespace

TEST(accessors_properties_and_iteration_are_answered_without_allocating) {
    TankTest test;
    assert_near(test.filled(Tank(0.25, 0.5)), 0.625);
    size_t before = allocations;
    assert_true(before > 0);
    assert_near(test.filled(Tank(-1, -0.5)), -0.5);
    assert_int_equal(allocations, before);
    assert_int_equal(test.answered(), 2);
}

TEST(a_reader_that_throws_is_not_taken_for_an_absent_value) {
    TankTest test;
    for (Tank::Fault fault : {Tank::ACCESSOR, Tank::GETTER, Tank::ITERATOR}) {
        assert_true(test.filled(Tank(0.25, 0.5, fault)) == 0.625);
    }
    assert_int_equal(test.count(PHASM_COUNT_FALLBACKS), 3);
}

TEST(what_a_setter_throws_comes_out_of_call_and_the_next_call_is_answered) {
    TankTest test;
    bool caught = false;
    try {
        test.filled(Tank(0.25, 0.5, Tank::SETTER));
    } catch (const std::range_error &) {
        caught = true;
    }
    assert_true(caught);
    assert_near(test.filled(Tank(0.25, 0.25)), 0.375);
    assert_int_equal(test.count(PHASM_COUNT_FALLBACKS), 0);
}

namespace {

class Interval {
public:
    Interval(double low, double high) : low_(low), high_(high) {
        if (low > high) {
            throw std::invalid_argument("an interval runs upwards");
        }
    }
    double low() const { return low_; }
    double high() const { return high_; }

private:
    double low_;
    double high_;
};

struct Ends {
    double low, high;
};

/* The model is linear, and never learns that narrowing stops at a point. */
template <class Factory>
void check_rebuilding(Factory make) {
    auto ends_of = [](const Interval &interval) { return Ends{interval.low(), interval.high()}; };
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("narrow")
        .local_primitive<double>("centre", OUT)
        .local<Interval>("interval").iso("ends", ends_of, make)
            .primitive("low", &Ends::low, INOUT)
            .primitive("high", &Ends::high, INOUT)
        .end().end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    auto narrow = [](double &centre, Interval &interval) {
        assert_true(centre == -99); /* a refusal leaves even the earlier output unwritten */
        centre = (interval.low() + interval.high()) / 2;
        interval =
            Interval(std::fmin(interval.low() + 1, centre), std::fmax(interval.high() - 1, centre));
    };
    auto narrowed = [&](Interval interval) -> Interval {
        double centre = -99;
        call(surrogate, narrow, centre, interval);
        return interval;
    };
    owner.learn([&](size_t) {
        double low = 4 * draw();
        narrowed(Interval(low, low + 4 + draw()));
    });
    assert_near(narrowed(Interval(0, 4)).high(), 3.0);
    assert_int_equal(owner.answered(), 1);
    assert_true(narrowed(Interval(1, 2)).low() == 1.5);
    assert_int_equal(owner.count(PHASM_FALLBACK_OUTPUT_UNFIT), 1);
}

} // namespace

TEST(a_constructor_that_throws_keeps_its_invariant_and_the_original_runs) {
    auto make = [](const Ends &ends) { return Interval(ends.low, ends.high); };
    check_rebuilding(make);
}

TEST(a_factory_may_refuse_by_returning_nothing) {
    check_rebuilding([](const Ends &ends) {
        return std::unique_ptr<Interval>(ends.low <= ends.high ? new Interval(ends.low, ends.high)
                                                               : nullptr);
    });
}

TEST(closures_are_released_when_a_binding_is_freed_or_refused) {
    auto token = std::make_shared<int>();
    auto same = [token](double *place) -> double & { return *place; };
    auto build = [&](const char *name) {
        return phasm::SurrogateBuilder(name)
            .local<double>("x")
            .accessor(same)
            .primitive("x", INOUT)
            .end()
            .finish();
    };
    long before = token.use_count();
    phasm_surrogate *surrogate = build("kept");
    assert_int_equal(token.use_count(), before + 1);
    phasm_free(surrogate);
    assert_refused(build("not a name"));
    assert_int_equal(token.use_count(), before);
}

TEST(an_optic_of_the_c_api_joins_the_chain) {
    phasm_optic second = phasm_optic();
    second.name = "second";
    second.locate = [](void *, void *place) -> void * { return &static_cast<Ends *>(place)->high; };
    auto surrogate = phasm::SurrogateBuilder("double")
                         .local<Ends>("ends")
                         .custom<double>(second)
                         .primitive("high", INOUT)
                         .end()
                         .finish();
    Owner owner(surrogate);
    auto doubled = [&](Ends ends) -> double {
        call(
            surrogate, [](Ends &own) { own.high *= 2; }, ends);
        return ends.high;
    };
    owner.learn([&](size_t) { doubled({0, draw()}); });
    assert_near(doubled({0, 0.25}), 0.5);
    assert_int_equal(owner.answered(), 1);
}

int main() {
    const CMUnitTest tests[] = {
        SANDBOXED(members_of_bases_and_arrays_are_found_by_member_pointer),
        SANDBOXED(c_optics_give_the_binding_that_the_macros_give),
        SANDBOXED(accessors_properties_and_iteration_are_answered_without_allocating),
        SANDBOXED(a_reader_that_throws_is_not_taken_for_an_absent_value),
        SANDBOXED(what_a_setter_throws_comes_out_of_call_and_the_next_call_is_answered),
        SANDBOXED(a_constructor_that_throws_keeps_its_invariant_and_the_original_runs),
        SANDBOXED(a_factory_may_refuse_by_returning_nothing),
        SANDBOXED(closures_are_released_when_a_binding_is_freed_or_refused),
        SANDBOXED(an_optic_of_the_c_api_joins_the_chain),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
