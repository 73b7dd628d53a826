// A C++ host that is built with the std::string of before C++11, which libtorch here is not. It
// uses strings, streams and exceptions on both sides of its calls.
#include "host.h"

#include <exception>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>

#if defined(__GLIBCXX__)
static_assert(sizeof(std::string) == sizeof(char *), "the old string is one pointer");
#endif

namespace {

void throw_out(call *one) {
    std::ostringstream text;
    text << "call " << one->id << " in mode " << one->mode << " failed at " << one->y;
    throw std::domain_error(text.str());
}

void call_and_catch() {
    for (size_t i = 0; i < mode_count; i++) {
        call one = call_for(modes[i], REFUSED(1000));
        one.within = throw_out;
        try {
            wrapper_call(&one);
        } catch (const std::domain_error &error) {
            std::cout << std::string("caught: ") + error.what() << '\n';
        }
    }
}

void calls() {
    const std::terminate_handler terminate = std::get_terminate();
    const std::new_handler out_of_memory = std::get_new_handler();
    call_each(1, 20);
    call_and_catch();
    call_each_batch(100, 200);
    call_and_catch();
    REQUIRE(terminate == std::get_terminate() && out_of_memory == std::get_new_handler());
    std::cout << "C++ locale " << std::locale().name() << ", " << std::cout.precision() << '\n';
}

} // namespace

const scene scenes[] = {SCENE(calls), {nullptr, nullptr}};
