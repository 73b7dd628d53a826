/* Surrogate::call_batch. This file is C++11. */
#include "languages/harness.hpp"

#include <deque>
#include <stdexcept>

using phasm::INOUT;

namespace {

size_t runs;

double f_original(double x, double y) {
    runs++;
    return x < 50 ? 3 * x - 2 * y + 1 : throw std::domain_error("x");
}

struct Cell {
    double x, y, z;
};

template <class Cells>
void update(Plane surrogate, Cells &cells) {
    // clang-format off
    surrogate.call_batch(cells.size(),
        [&](size_t i) { cells[i].z = f_original(cells[i].x, cells[i].y); },
        [&](size_t i) { return std::make_tuple(&cells[i].x, &cells[i].y, &cells[i].z); });
    // clang-format on
}

template <class Cells>
Cells drawn(size_t count, double scale) {
    Cells cells(count);
    for (Cell &cell : cells) {
        cell = {scale * draw(), scale * draw(), -9};
    }
    return cells;
}

void learn(const Owner &owner, Plane surrogate) {
    owner.learn([&](size_t round) {
        auto cells = drawn<std::vector<Cell>>(round % 3, 1);
        update(surrogate, cells);
    });
    assert_int_equal(owner.count(PHASM_COUNT_CAPTURED), 399);
    runs = 0;
}

template <class Cells>
void answer_all_but_one() {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    learn(owner, surrogate);
    auto cells = drawn<Cells>(1000, 0.9);
    cells[500].x = 10;
    update(surrogate, cells);
    for (const Cell &cell : cells) {
        assert_near(cell.z, 3 * cell.x - 2 * cell.y + 1);
    }
    assert_int_equal(runs, 1);
    assert_int_equal(owner.answered(), 999);
}

struct Tank {
    double level() const { return level_; }
    void set_level(double level) { level_ = sealed ? throw std::logic_error("sealed") : level; }

    double level_;
    bool sealed;
};

} // namespace

TEST(only_refused_rows_of_a_vector_go_to_the_original) {
    answer_all_but_one<std::vector<Cell>>();
}

TEST(rows_need_not_be_evenly_spaced) {
    answer_all_but_one<std::deque<Cell>>();
}

TEST(an_exception_from_the_original_leaves_earlier_rows_done_and_later_ones_untouched) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    learn(owner, surrogate);
    auto cells = drawn<std::vector<Cell>>(300, 0.9);
    cells[200].x = 60;
    try {
        update(surrogate, cells);
        fail();
    } catch (const std::domain_error &) {
        assert_int_equal(owner.answered(), 200);
    }
    for (size_t i = 0; i < cells.size(); i++) {
        assert_true((cells[i].z == -9) == (i >= 200));
    }
    cells[200].x = 0;
    update(surrogate, cells);
    assert_int_equal(owner.answered(), 500);
}

TEST(an_exception_from_a_setter_ends_the_batch_at_its_row) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("drain")
        .local<Tank>("tank").property("level", &Tank::level, &Tank::set_level).primitive("level", INOUT).end()
        .finish();
    // clang-format on
    Owner owner(surrogate);
    std::vector<Tank> tanks;
    auto drain = [&] {
        surrogate.call_batch(
            tanks.size(), [&](size_t i) { tanks[i].set_level(tanks[i].level() / 2); },
            [&](size_t i) { return std::make_tuple(&tanks[i]); });
    };
    owner.learn([&](size_t) {
        tanks.assign(1, Tank{draw(), false});
        drain();
    });
    tanks.assign(20, Tank{0.5, false});
    tanks[10].sealed = true;
    try {
        drain();
        fail();
    } catch (const std::logic_error &) {
        assert_near(tanks[9].level(), 0.25);
        assert_near(tanks[11].level(), 0.5);
    }
}

TEST(a_surrogate_without_a_binding_or_locals_runs_the_original_on_every_row) {
    size_t sum = 0;
    phasm::Surrogate<>().call_batch(
        4, [&](size_t i) { sum += i; }, [](size_t) { return std::make_tuple(); });
    assert_int_equal(sum, 6);
}

int main() {
    const CMUnitTest tests[] = {
        SANDBOXED(only_refused_rows_of_a_vector_go_to_the_original),
        SANDBOXED(rows_need_not_be_evenly_spaced),
        SANDBOXED(an_exception_from_the_original_leaves_earlier_rows_done_and_later_ones_untouched),
        SANDBOXED(an_exception_from_a_setter_ends_the_batch_at_its_row),
        SANDBOXED(a_surrogate_without_a_binding_or_locals_runs_the_original_on_every_row),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
