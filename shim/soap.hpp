// SOAP (Vyas et al., 2024) scales gradients as Adam does, but in the eigenbases of each matrix's
// two gradient covariances. Here the stiffest of those directions are scaled as Newton would.
#ifndef PHASM_SHIM_SOAP_HPP
#define PHASM_SHIM_SOAP_HPP

#include <phasm/backend.h>

#include <ATen/core/Tensor.h>

#include <array>
#include <vector>

namespace shim {

// Matrices that lie end to end in one vector, so that one operation can update them all.
struct Matrices {
    using Shapes = std::vector<std::array<int64_t, 2>>;
    Matrices(const Shapes &shapes, at::Device device); // of zeros
    // Those of a lower place come first in `all`. `each` is in the order of the shapes.
    Matrices(const Shapes &shapes, const std::vector<size_t> &places, at::Device device);
    Matrices() = default;

    // Views of those at one place.
    Matrices part(const std::vector<size_t> &places, size_t place) const;

    at::Tensor all;
    std::vector<at::Tensor> each;
};

class Soap {
public:
    Soap(const Matrices::Shapes &shapes, const phasm_backend_training &training, at::Device device);

    // Overwrites `gradients`.
    void step(Matrices &weights, Matrices &gradients, const phasm_backend_step &step);

private:
    // The rows or the columns of one matrix. Its tensors are undefined if it is too long to rotate.
    struct Side {
        Side(int64_t length, size_t limit, at::Device device);
        bool rotates() const { return basis.defined(); }
        at::Tensor refresh();

        at::Tensor exact_basis; // in double, so that it stays orthogonal over many refreshes
        at::Tensor basis;       // an eigenvector per column
        at::Tensor inverse;     // its transpose
        at::Tensor covariance;  // in that basis, where float resolves even the small eigenvalues
    };

    struct Block {
        Side rows;
        Side columns;
        at::Tensor scratch;
    };

    static void multiply(const at::Tensor &left, at::Tensor &matrix, const at::Tensor &right,
                         at::Tensor &scratch);
    void observe(Block &block, const at::Tensor &gradient, const at::Tensor &squares) const;
    void place_knee(size_t matrix);
    void soap_direction(Matrices &gradients, const phasm_backend_step &step);
    void adam_direction(at::Tensor &gradients, double decay);
    void add_squares(const at::Tensor &gradients);
    const at::Tensor &divisors();

    phasm_backend_training training_;
    std::vector<Block> blocks_;
    at::Tensor momentum_;
    Matrices squares_; // in the rotated bases
    // With a knee, a gradient is divided by the root of: linear * square + quadratic * square^2.
    Matrices linear_;
    Matrices quadratic_;
    at::Tensor scratch_;
    at::Tensor epsilon_;
    double steps_ = 0;
};

} // namespace shim

#endif
