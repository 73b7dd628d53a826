/* The C++ builder's roots and descriptions, and the call. This file is C++11. */
#include "languages/harness.hpp"

#include <complex>
#include <stdexcept>
#include <thread>

using phasm::IN;
using phasm::INOUT;
using phasm::OUT;

namespace {

static_assert(std::is_trivially_destructible<Plane>::value,
              "a static one must outlast its callers");

void plane(double x, double y, double &z) {
    z = 3 * x - 2 * y + 1;
}

double through(Plane surrogate, double x, double y) {
    double z = 0;
    call(surrogate, plane, x, y, z);
    return z;
}

} // namespace

TEST(the_model_answers_in_place_of_the_original_with_either_order_of_binding) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    assert_true(through(surrogate, 1, 1) == 2);
    owner.learn([&](size_t) { through(surrogate, draw(), draw()); });
    const double x = 0.5;
    double y = 0.25;
    double z = 0;
    surrogate.bind_all_callsite_vars(&x, &y, &z).bind_original_function([] { fail(); }).call();
    assert_near(z, 2.0);
    assert_true(through(surrogate, 100, 0) == 301);
    assert_int_equal(owner.count(PHASM_FALLBACK_RANGE), 1);
}

TEST(a_null_pointer_goes_to_the_original) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    owner.learn([&](size_t) { through(surrogate, draw(), draw()); });
    double x = 0;
    int runs = 0;
    surrogate.bind_original_function([&] { runs++; })
        .bind_all_callsite_vars(&x, &x, nullptr)
        .call();
    assert_int_equal(runs, 1);
    assert_int_equal(owner.count(PHASM_FALLBACK_NULL), 1);
}

TEST(an_exception_from_the_original_passes_through_and_is_not_captured) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    int caught = 0;
    owner.learn([&](size_t round) {
        double x = draw();
        double y = draw();
        double z = 1e6;
        try {
            auto failing = [](double, double, double &) { throw std::domain_error("no"); };
            round % 2 ? call(surrogate, failing, x, y, z) : call(surrogate, plane, x, y, z);
        } catch (const std::domain_error &) {
            caught++;
        }
    });
    assert_int_equal(caught, 200);
    assert_int_equal(owner.count(PHASM_COUNT_CAPTURED), 200);
    assert_near(through(surrogate, 0.5, 0.5), 1.5);
    assert_int_equal(owner.answered(), 1);
}

TEST(audits_run_the_original_once_and_outlast_its_exceptions) {
    assert_int_equal(phasm_configure("PHASM_AUDIT", "100%"), PHASM_OK);
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    owner.learn([&](size_t) { through(surrogate, draw(), draw()); });
    assert_true(through(surrogate, 0.5, 0.25) == 2);
    assert_int_equal(owner.count(PHASM_COUNT_AUDITED), 1);
    int runs = 0;
    auto changed = [&](double, double, double &z) {
        z = 100;
        if (++runs == 1) {
            throw std::domain_error("no");
        }
    };
    for (int i = 0; i < 10; i++) {
        double x = draw() / 2;
        double y = 0;
        double z = 0;
        try {
            call(surrogate, changed, x, y, z);
        } catch (const std::domain_error &) {
            assert_int_equal(i, 0);
        }
        assert_true(z == 100);
    }
    assert_int_equal(runs, 10);
    assert_int_equal(owner.count(PHASM_COUNT_OUT_OF_TOLERANCE), 4);
    assert_int_equal(owner.count(PHASM_FALLBACK_SWITCHED_OFF), 6); // the exception was wrong too
    assert_logged("breaks its promise");
}

TEST(rows_on_a_device_go_through_the_function_of_c) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_INFER), PHASM_OK);
    const float inputs[2] = {0, 0};
    float output = 0;
    unsigned char refusal = 0;
    const phasm_device_rows rows = {1, PHASM_FLOAT, inputs, 2, &output, 1, &refusal, {}};
    assert_int_equal(phasm_call_on_device(surrogate, &rows), 0);
    assert_int_equal(owner.count(PHASM_FALLBACK_NO_MODEL), 1);
}

TEST(validating_and_summing_up_run_the_original) {
    Plane surrogate = plane_surrogate();
    Owner owner(surrogate);
    owner.learn([&](size_t) { through(surrogate, draw(), draw()); });
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_VALIDATE), PHASM_OK);
    assert_true(through(surrogate, 0.5, 0.25) == 2);
    assert_true(phasm_last_score(surrogate) <= 1);
    assert_true(through(surrogate, 100, 0) == 301);
    assert_true(std::isinf(phasm_last_score(surrogate)));
    assert_int_equal(owner.count(PHASM_COUNT_AUDITED), 1);
    assert_int_equal(owner.count(PHASM_COUNT_OUT_OF_TOLERANCE), 0);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_SUMMARY), PHASM_OK);
    assert_true(through(surrogate, 0.5, 0.25) == 2);
    assert_int_equal(owner.count(PHASM_COUNT_OBSERVED), 1);
}

TEST(answers_obey_a_law_to_rounding) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("split")
        .local_primitive<double>("water", IN).conserve("hydrogen", 2)
        .local_array<double>("products", 2, OUT).conserve("hydrogen", {2, 1})
        .set_total("hydrogen", 0.5)
        .finish();
    // clang-format on
    Owner owner(surrogate);
    double products[2] = {};
    auto split = [&](double water) {
        surrogate
            .bind_original_function(
                [&] { products[0] = water / 3, products[1] = 4 * water / 3 + 0.5; })
            .bind_all_callsite_vars(&water, products)
            .call();
    };
    owner.learn([&](size_t) { split(draw()); });
    split(0.3);
    assert_int_equal(owner.answered(), 1);
    assert_near(products[0], 0.1);
    assert_true(std::fabs(2 * products[0] + products[1] - 1.1) < 1e-15);
}

static thread_local double own_offset;

TEST(threads_share_a_surrogate_and_keep_their_own_thread_locals) {
    auto surrogate = phasm::SurrogateBuilder("shift")
                         .global_primitive("offset", &own_offset, IN)
                         .local_primitive<double>("x", INOUT)
                         .finish();
    Owner owner(surrogate);
    auto shifted = [&](double x) -> double {
        call(
            surrogate, [](double &value) { value += own_offset; }, x);
        return x;
    };
    owner.learn([&](size_t) { own_offset = draw(), shifted(draw()); });
    const size_t calls = 2000;
    double worst[4] = {};
    std::vector<std::thread> threads;
    for (double &error : worst) {
        threads.emplace_back(
            [&](double *own_error) {
                own_offset = 0.2 * static_cast<double>(own_error - worst);
                for (size_t i = 0; i < calls; i++) {
                    double x = static_cast<double>(i) / (2 * calls);
                    *own_error = std::fmax(*own_error, std::fabs(shifted(x) - x - own_offset));
                }
            },
            &error);
    }
    for (size_t i = 0; i < threads.size(); i++) {
        threads[i].join();
        assert_near(worst[i], 0.0);
    }
    assert_int_equal(owner.answered(), threads.size() * calls);
}

TEST(complex_numbers_and_arrays_are_leaves) {
    using Complex = std::complex<double>;
    auto surrogate = phasm::SurrogateBuilder("rotate")
                         .local_array<float>("parts", 2, IN)
                         .local_primitive<Complex>("turned", OUT)
                         .finish();
    Owner owner(surrogate);
    auto turn = [&](double real, double imaginary) -> Complex {
        float parts[] = {static_cast<float>(real), static_cast<float>(imaginary)};
        Complex turned;
        surrogate.bind_original_function([&] { turned = Complex(0, 1) * Complex(real, imaginary); })
            .bind_all_callsite_vars(parts, &turned)
            .call();
        return turned;
    };
    owner.learn([&](size_t) { turn(draw(), draw()); });
    assert_near(std::abs(turn(0.5, 0.25) - Complex(-0.25, 0.5)), 0.0);
    assert_int_equal(owner.answered(), 1);
}

namespace {

enum class Outcome : short {
    failed,
    converged
};

} // namespace

TEST(descriptions_give_the_binding_that_the_c_api_gives) {
    // clang-format off
    auto surrogate = phasm::SurrogateBuilder("step")
        .set_model(phasm::FeedForwardModel(2, 32, PHASM_TANH))
        .local_primitive<double>("pressure", IN).bounds(1, 1e5).as_log()
        .local_primitive<double>("heading", IN).as_angle(360)
        .local_primitive<int>("phase", IN).as_category()
        .local_primitive<double>("precision", IN).fixed()
        .local_primitive<double>("flux", IN).as_type<float>().as_affine(2, 1).as_signed_log(0.5)
        .local_primitive<double>("heat", INOUT).as_change("heat").tolerance(0.05, 1e-3)
        .local_primitive<Outcome>("outcome", OUT).status(Outcome::converged)
        .finish();
    // clang-format on
    phasm_builder *b = phasm_builder_new("step");
    phasm_set_mlp(b, 2, 32);
    phasm_set_activation(b, PHASM_TANH);
    auto leaf = [&](const char *name, int type, phasm_direction direction) {
        return phasm_primitive(phasm_local(b, name), type, name, direction);
    };
    phasm_as_log(phasm_bounds(leaf("pressure", PHASM_DOUBLE, PHASM_IN), 1, 1e5));
    phasm_as_angle(leaf("heading", PHASM_DOUBLE, PHASM_IN), 360);
    phasm_as_category(leaf("phase", PHASM_INT32, PHASM_IN));
    phasm_fixed(leaf("precision", PHASM_DOUBLE, PHASM_IN));
    phasm_variable *flux = phasm_as_type(leaf("flux", PHASM_DOUBLE, PHASM_IN), PHASM_FLOAT);
    phasm_as_signed_log(phasm_as_affine(flux, 2, 1), 0.5);
    phasm_variable *heat = leaf("heat", PHASM_DOUBLE, PHASM_INOUT);
    phasm_tolerance(phasm_as_change(heat, heat), 0.05, 1e-3);
    phasm_status(leaf("outcome", PHASM_INT16, PHASM_OUT), 1);
    Owner from_c(phasm_finish(b));
    Owner from_cpp(surrogate);
    assert_string_equal(from_cpp.json().c_str(), from_c.json().c_str());
}

TEST(a_handle_from_the_c_api_is_checked_when_called) {
    Plane checked = plane_surrogate();
    Owner owner(checked);
    owner.learn([&](size_t) { through(checked, draw(), draw()); });
    phasm::Surrogate<float, float, float> mistaken(checked);
    float value = 0;
    call(
        mistaken, [](float, float, float &z) { z = 7; }, value, value, value);
    assert_true(value == 7);
    assert_int_equal(owner.count(PHASM_FALLBACK_BAD_CALL), 1);
}

TEST(unnamed_surrogates_with_the_same_variables_get_their_own_folders) {
    const int line = __LINE__ + 1;
    Owner first(phasm::SurrogateBuilder().local_primitive<double>("x", INOUT).finish());
    Owner second(phasm::SurrogateBuilder().local_primitive<double>("x", INOUT).finish());
    assert_non_null(
        strstr(first.json().c_str(), ("test_cpp_call-" + std::to_string(line)).c_str()));
    assert_string_not_equal(first.json().c_str(), second.json().c_str());
}

TEST(a_bad_binding_names_its_line_and_leaves_the_original_running) {
    auto half = phasm::SurrogateBuilder("twice").local_primitive<double>("x", IN);
    const int line = __LINE__ + 1;
    auto surrogate = half.local_primitive<double>("x", OUT).finish();
    assert_logged(("test_cpp_call.cpp:" + std::to_string(line)).c_str());
    assert_refused(surrogate);
    double x = 1;
    call(
        surrogate, [](double, double &out) { out = 2; }, x, x);
    assert_true(x == 2);
}

TEST(misuse_of_a_chain_is_reported_and_harmless) {
    phasm::SurrogateBuilder("dropped").local_primitive<double>("x", INOUT);
    assert_logged("end its chain with finish()");
    assert_refused(phasm::SurrogateBuilder("early").as_log().finish());
    assert_logged("a description comes before any variable");
    std::shared_ptr<phasm::FeedForwardModel> none;
    assert_refused(phasm::SurrogateBuilder("empty").set_model(none).finish());
    assert_logged("the model of set_model is null");

    auto cursor = phasm::SurrogateBuilder("late").local<double>("x");
    phasm_surrogate *finished = cursor.primitive("x", INOUT).finish();
    assert_non_null(finished);
    assert_true(cursor.array(2).primitive("y", IN).as_log().end().finish() == finished);
    phasm_free(finished);
}

static Plane exploring_plane(const char *workers) {
    phasm_configure("PHASM_CALL_MODE", "explore");
    phasm_configure("PHASM_ROUNDS", "0");
    phasm_configure("PHASM_SAMPLES", "50");
    phasm_configure("PHASM_WORKERS", workers);
    phasm_builder *b = phasm_builder_new("plane");
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), 0, 1);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    return Plane(phasm_finish(b));
}

static void throw_near_the_edge(double x, double y, double &z) {
    z = x > 0.9 ? throw x : x + y;
}

TEST(an_exception_loses_only_its_sample) {
    Plane plane = exploring_plane("auto");
    Owner owner(plane);
    double x = 0.25;
    double y = 0.5;
    double z = 0;
    try {
        call(plane, throw_near_the_edge, x, y, z);
        phasm_set_mode(plane, PHASM_MODE_EXPLORE);
        plane.call_batch(
            1, [&](size_t) { throw_near_the_edge(x, y, z); },
            [&](size_t) { return std::make_tuple(&x, &y, &z); });
    } catch (double) {
        abort();
    }
    assert_true(z == 0.75);
    assert_int_equal(owner.count(PHASM_COUNT_SAMPLES), 100);
    assert_int_equal(sandbox_log_count("threw or jumped out (5)"), 2);
}

TEST(without_workers_an_exception_finds_the_inputs_put_back) {
    Plane plane = exploring_plane("0");
    Owner owner(plane);
    double values[] = {0.25, 0.5, 0};
    try {
        call(plane, throw_near_the_edge, values[0], values[1], values[2]);
        fail();
    } catch (double) {
        assert_true(values[0] == 0.25 && values[1] == 0.5 && values[2] == 0);
    }
    assert_logged("which only a forked worker can contain");
}

int main() {
    const CMUnitTest tests[] = {
        SANDBOXED(an_exception_loses_only_its_sample),
        SANDBOXED(without_workers_an_exception_finds_the_inputs_put_back),
        SANDBOXED(the_model_answers_in_place_of_the_original_with_either_order_of_binding),
        SANDBOXED(a_null_pointer_goes_to_the_original),
        SANDBOXED(an_exception_from_the_original_passes_through_and_is_not_captured),
        SANDBOXED(audits_run_the_original_once_and_outlast_its_exceptions),
        SANDBOXED(rows_on_a_device_go_through_the_function_of_c),
        SANDBOXED(validating_and_summing_up_run_the_original),
        SANDBOXED(answers_obey_a_law_to_rounding),
        SANDBOXED(threads_share_a_surrogate_and_keep_their_own_thread_locals),
        SANDBOXED(complex_numbers_and_arrays_are_leaves),
        SANDBOXED(descriptions_give_the_binding_that_the_c_api_gives),
        SANDBOXED(a_handle_from_the_c_api_is_checked_when_called),
        SANDBOXED(unnamed_surrogates_with_the_same_variables_get_their_own_folders),
        SANDBOXED(a_bad_binding_names_its_line_and_leaves_the_original_running),
        SANDBOXED(misuse_of_a_chain_is_reported_and_harmless),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
