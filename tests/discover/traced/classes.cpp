// For test_trace_memory.py, which has the answers.
#include <vector>

namespace world {
double gravity;
}

struct Particle {
    double mass;
};

struct Body : Particle {
    double speed;
    double unused;
    double energy(double height) const;
};

double Body::energy(double height) const {
    return mass * (speed * speed / 2 + world::gravity * height);
}

double total(const std::vector<double> &values) {
    double sum = 0;
    for (double value : values) {
        sum += value;
    }
    return sum;
}

double throws(double x) {
    if (x > 2) {
        throw x;
    }
    return x;
}

double uses_own_vector(double x) {
    std::vector<double> powers(4, x);
    return powers[1] * powers[2];
}

int main(int count, char **) {
    volatile double kept = 0;
    for (int n = 0; n < 4 + count; n++) {
        world::gravity = n;
        Body body{};
        body.mass = body.speed = n;
        kept = body.energy(n) + total({1, 2, kept}) + uses_own_vector(n);
        try {
            kept = throws(n);
        } catch (double thrown) {
            kept = thrown;
        }
    }
}
