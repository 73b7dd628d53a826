/* Takes a C++ surrogate of a linear function through capture to an exact model. */
#ifndef PHASM_TESTS_LANGUAGES_HARNESS_HPP
#define PHASM_TESTS_LANGUAGES_HARNESS_HPP

#include <phasm/phasm.hpp>

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "support/models.h"
#include "support/sandbox.h"
#include "support/test.h"

/* The model works in float. */
#define assert_near(a, b) assert_true(std::fabs((a) - (b)) < 1e-3)
#define assert_refused(surrogate) assert_true((surrogate) == nullptr)
#define assert_logged(phrase) assert_int_equal(sandbox_log_count(phrase), 1)

/* Frees a surrogate before its sandbox goes, and restarts the random numbers. */
class Owner {
public:
    explicit Owner(phasm_surrogate *surrogate) : surrogate_(surrogate) {
        assert_string_equal(sandbox_log(), "");
        srand48(1);
    }
    Owner(const Owner &) = delete;
    Owner &operator=(const Owner &) = delete;
    ~Owner() { phasm_free(surrogate_); }

    size_t count(phasm_counter counter) const { return phasm_count(surrogate_, counter); }
    size_t answered() const { return count(PHASM_COUNT_ANSWERED); }

    /* Captures `call(round)` many times, and leaves the surrogate in infer mode. */
    template <class Function>
    void learn(Function call) const {
        assert_int_equal(phasm_set_mode(surrogate_, PHASM_MODE_CAPTURE), PHASM_OK);
        for (size_t round = 0; round < 400; round++) {
            call(round);
        }
        store_linear_model(surrogate_);
        assert_int_equal(phasm_set_mode(surrogate_, PHASM_MODE_INFER), PHASM_OK);
    }

    std::string json() const {
        std::string text(phasm_describe(surrogate_, PHASM_FORMAT_JSON, nullptr, 0), ' ');
        phasm_describe(surrogate_, PHASM_FORMAT_JSON, &text[0], text.size() + 1);
        return text;
    }

private:
    phasm_surrogate *surrogate_;
};

using Plane = phasm::Surrogate<const double, const double, double>;

inline Plane plane_surrogate() {
    return phasm::SurrogateBuilder("plane")
        .local_primitive<double>("x", phasm::IN)
        .local_primitive<double>("y", phasm::IN)
        .local_primitive<double>("z", phasm::OUT)
        .finish();
}

/* From -1 to 1. */
inline double draw() {
    return 2 * drand48() - 1;
}

/* Calls `original(*pointers...)` through the surrogate. */
template <class... Locals, class Function, class... Types>
void call(phasm::Surrogate<Locals...> surrogate, Function original, Types &...variables) {
    surrogate.bind_original_function([&] { original(variables...); })
        .bind_all_callsite_vars(&variables...)
        .call();
}

#endif
