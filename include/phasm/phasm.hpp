/* phasm for C++11 and later: a chained builder with a typed cursor, over the C API.
 *
 *     #include <phasm/phasm.hpp>
 *
 *     auto f_surrogate = phasm::SurrogateBuilder("f")
 *                            .local_primitive<double>("x", phasm::IN)
 *                            .local_primitive<double>("z", phasm::OUT).tolerance(0.05, 0)
 *                            .finish();
 *
 *     double f(double x) {
 *         double z = 0;
 *         f_surrogate.bind_original_function([&] { z = f_original(x); })
 *             .bind_all_callsite_vars(&x, &z)
 *             .call();
 *         return z;
 *     }
 *
 * The API is SurrogateBuilder, FeedForwardModel, TorchScriptModel, Surrogate, IN, OUT and INOUT,
 * and the members of what they return. The types in phasm::detail may be renamed; hold them with
 * `auto`. */
#ifndef PHASM_PHASM_HPP
#define PHASM_PHASM_HPP

/* gcc holds a template's parameters against globals that the program declares later. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include "cpp/cursor.hpp"
#include "cpp/surrogate.hpp"

namespace phasm {

/* Each has a type of its own, so that the compiler rejects an output through const. */
constexpr detail::Direction<PHASM_IN> IN{};
constexpr detail::Direction<PHASM_OUT> OUT{};
constexpr detail::Direction<PHASM_INOUT> INOUT{};

/* A dense network of `layers` hidden layers of `width`. Without one, training picks the size. */
struct FeedForwardModel {
    FeedForwardModel(int hidden_layers, int layer_width, phasm_activation function = PHASM_SILU)
        : layers(hidden_layers), width(layer_width), activation(function) {}

    int layers;
    int width;
    phasm_activation activation;
};

/* A TorchScript file or an AOTInductor package, as for phasm_set_torch_model. */
struct TorchScriptModel {
    explicit TorchScriptModel(std::string file, std::string words = std::string())
        : path(std::move(file)), convention(std::move(words)) {}

    std::string path;
    std::string convention;
};

namespace detail {

/* An input is never written, so a call may pass a pointer to const for it. */
template <class T, phasm_direction D>
using Passed = typename std::conditional<D == PHASM_IN, const T, T>::type;

/* The top of the chain. `Locals` are the types of the locals so far. */
template <class... Locals>
class Builder : public Descriptions<Builder<Locals...>> {
public:
    explicit Builder(std::shared_ptr<Draft> draft) : Descriptions<Builder>(std::move(draft)) {}

    Builder set_model(const FeedForwardModel &model) const {
        phasm_set_mlp(this->draft_->builder, model.layers, model.width);
        phasm_set_activation(this->draft_->builder, model.activation);
        return *this;
    }

    Builder set_model(const TorchScriptModel &model) const {
        phasm_set_torch_model(this->draft_->builder, model.path.c_str(), model.convention.c_str());
        return *this;
    }

    Builder set_model(const phasm_model &model) const {
        phasm_set_model(this->draft_->builder, &model);
        return *this;
    }

    template <class Model>
    Builder set_model(const std::shared_ptr<Model> &model) const {
        if (!model) {
            phasm_refuse_binding(this->draft_->builder, "the model of set_model is null");
            return *this;
        }
        return set_model(*model);
    }

    Builder set_total(const std::string &law, double total) const {
        phasm_set_total(this->draft_->builder, law.c_str(), total);
        return *this;
    }

    /* A root that each call passes a pointer to. Make T const if only inputs lie below. */
    template <class T>
    Cursor<T, Builder<Locals..., T>> local(const Name &name) const {
        return {this->draft_, Builder<Locals..., T>(this->draft_), local_node(name)};
    }

    /* A root at a fixed address. A thread-local is recognised, and each thread uses its own. */
    template <class T>
    Cursor<T, Builder> global(const Name &name, T *address) const {
        return {this->draft_, *this, phasm_global(builder_at(name), name.text, address)};
    }

    /* A root and its leaf at once, under one name. */
    template <class T, phasm_direction D>
    Builder<Locals..., Passed<T, D>> local_primitive(const Name &name,
                                                     Direction<D> direction) const {
        return local<Passed<T, D>>(name).primitive(name, direction);
    }

    template <class T, phasm_direction D>
    Builder<Locals..., Passed<T, D>> local_array(const Name &name, size_t count,
                                                 Direction<D> direction) const {
        return local<Passed<T, D>>(name).array(count).primitive(name, direction).end();
    }

    template <class T, phasm_direction D>
    Builder global_primitive(const Name &name, T *address, Direction<D> direction) const {
        return global(name, address).primitive(name, direction);
    }

    /* If the binding is not valid, prints why and gives a surrogate that runs the original. */
    Surrogate<Locals...> finish() const {
        Draft &draft = *this->draft_;
        return Surrogate<Locals...>(draft.finish(), draft.rethrow);
    }

private:
    phasm_builder *builder_at(const Name &name) const {
        return static_cast<phasm_builder *>(phasm_at(this->draft_->builder, name.file, name.line));
    }

    phasm_node *local_node(const Name &name) const {
        return phasm_local(builder_at(name), name.text);
    }
};

} // namespace detail

class SurrogateBuilder : public detail::Builder<> {
public:
    /* The name is the surrogate's folder under PHASM_DIR. */
    explicit SurrogateBuilder(const std::string &name)
        : detail::Builder<>(std::make_shared<detail::Draft>(name)) {}

    /* Named for where it stands, as "physics-42" for line 42 of physics.cpp. */
    explicit SurrogateBuilder(detail::Here here = detail::Here())
        : SurrogateBuilder(here.as_name()) {}
};

} // namespace phasm

#pragma GCC diagnostic pop

#endif
