/* What the links of a builder chain share, and the members that describe a variable. Include
 * phasm.hpp, not this. */
#ifndef PHASM_CPP_DRAFT_HPP
#define PHASM_CPP_DRAFT_HPP

#include "surrogate.hpp"

#include <memory>
#include <string>
#include <vector>

namespace phasm {
namespace detail {

template <phasm_direction D>
struct Direction {};

/* A name, and the source line that gave it, for messages. It lasts for one expression. */
struct Name {
    Name(const char *name, const char *in_file = __builtin_FILE(), int at_line = __builtin_LINE())
        : text(name), file(in_file), line(at_line) {}
    Name(const std::string &name, const char *in_file = __builtin_FILE(),
         int at_line = __builtin_LINE())
        : Name(name.c_str(), in_file, at_line) {}

    const char *text;
    const char *file;
    int line;
};

struct Here {
    explicit Here(const char *in_file = __builtin_FILE(), int at_line = __builtin_LINE())
        : file(in_file), line(at_line) {}

    /* The line keeps apart two surrogates of one file that have the same variables. */
    std::string as_name() const {
        const size_t longest_stem = 80;
        std::string stem = file;
        stem.erase(0, stem.rfind('/') + 1);
        stem = stem.substr(0, stem.rfind('.')).substr(0, longest_stem);
        for (char &c : stem) {
            bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
            c = plain ? c : '_';
        }
        return stem + "-" + std::to_string(line);
    }

    const char *file;
    int line;
};

/* Owns the C builder. Once that is finished, links that are still held do nothing. */
class Draft {
public:
    explicit Draft(const std::string &name) : builder(phasm_builder_new(name.c_str())) {}
    Draft(const Draft &) = delete;
    Draft &operator=(const Draft &) = delete;

    ~Draft() {
        phasm_refuse_binding(builder, "the builder was dropped; end its chain with finish()");
        finish();
    }

    phasm_surrogate *finish() {
        if (builder) {
            surrogate_ = phasm_finish(builder);
            builder = nullptr;
            latest = nullptr;
        }
        return surrogate_;
    }

    phasm_variable *find(const char *name) const { return phasm_find_variable(builder, name); }

    phasm_builder *builder;
    phasm_variable *latest = nullptr;
    Rethrow rethrow = nullptr;

private:
    phasm_surrogate *surrogate_ = nullptr;
};

/* Each member describes the variable that was declared last, as its namesake in phasm.h does. */
template <class Link>
class Descriptions {
public:
    Link tolerance(double absolute, double relative) const {
        return after(phasm_tolerance(latest(), absolute, relative));
    }
    Link bounds(double low, double high) const { return after(phasm_bounds(latest(), low, high)); }
    Link conserve(const std::string &law, const std::vector<double> &weights = {}) const {
        return after(phasm_conserve(latest(), law.c_str(), weights.data(), weights.size()));
    }
    Link conserve(const std::string &law, double weight) const {
        return after(phasm_conserve(latest(), law.c_str(), &weight, 1));
    }
    template <class Integer>
    Link status(Integer success) const {
        return after(phasm_status(latest(), static_cast<long>(success)));
    }
    Link fixed() const { return after(phasm_fixed(latest())); }

    template <class T>
    Link as_type() const {
        static_assert(std::is_arithmetic<T>::value, "phasm: as_type needs an integer or real type");
        return after(phasm_as_type(latest(), type_code<T>::value));
    }
    Link as_affine(double scale, double offset) const {
        return after(phasm_as_affine(latest(), scale, offset));
    }
    Link as_log() const { return after(phasm_as_log(latest())); }
    Link as_signed_log(double threshold) const {
        return after(phasm_as_signed_log(latest(), threshold));
    }
    Link as_angle(double period) const { return after(phasm_as_angle(latest(), period)); }
    Link as_category() const { return after(phasm_as_category(latest())); }
    Link as_change(const Name &input) const {
        return after(phasm_as_change(latest(), draft_->find(input.text)));
    }

protected:
    explicit Descriptions(std::shared_ptr<Draft> draft) : draft_(std::move(draft)) {}

    std::shared_ptr<Draft> draft_;

private:
    phasm_variable *latest() const {
        if (!draft_->latest) {
            phasm_refuse_binding(draft_->builder,
                                 "a description comes before any variable; put it after its own");
        }
        return draft_->latest;
    }

    Link after(phasm_variable *) const { return static_cast<const Link &>(*this); }
};

} // namespace detail
} // namespace phasm

#endif
