/* C++ that is like C, and C++ that is not. The answers are as in the corpus. */
#include <algorithm>
#include <cmath>
#include <vector>

namespace physics {

struct Vector {
    double x, y;
    double length() const { return std::sqrt(x * x + this->y * y); }
    Vector &operator+=(const Vector &other) {
        x += other.x;
        y += other.y;
        return *this;
    }
};

Vector operator*(double factor, const Vector &v) {
    return {factor * v.x, factor * v.y};
}

double scale = 1;

template <typename T>
T twice(const T &value, int times = 2) {
    return times * value;
}

struct Shape {
    virtual double area() const = 0;
};

/* in: v->x v->y physics::scale; out: *length */
void by_reference(const Vector &v, double &length) {
    length = scale * v.length();
}

/* in: dt v.x v.y; both: position->x position->y */
void with_operators(Vector *position, Vector v, double dt) {
    *position += dt * v;
}

/* in: from->x from->y; out: to->x to->y */
void assigns(const Vector &from, Vector &to) {
    Vector copy = from;
    to = copy;
}

/* in: *x limit; out: return */
double with_templates(const double *x, double limit) {
    return std::min(twice(*x), limit);
}

/* in: x; out: return; impure: exit */
double throws(double x) {
    if (x < 0) {
        throw 1;
    }
    return x;
}

/* in: ; out: return; unknown: cpp */
double calls_virtual(const Shape &shape) {
    return shape.area();
}

/* in: ; out: return; unknown: cpp */
double uses_container(const std::vector<double> &values) {
    return values[0];
}

/* in: ; out: return; unknown: cpp */
double uses_lambda(double x) {
    return [&] { return x; }();
}

/* in: x; out: return; unknown: cpp */
double remembers_first(double x) {
    static const double first = x;
    return x - first;
}

static double offset = 0;

void add_offsets(const std::vector<double> &offsets) {
    for (double one : offsets) {
        offset += one;
    }
}

/* in: from[] physics::offset; both: *last; out: to[] */
void moves(double *from, double *to, double &last) {
    std::move(from, from + 3, to);
    int sign = 0;
    if (sign = 1; offset > 0) {
        (sign++, (double &)last) = 1;
    }
}

/* in: ; out: return; unknown: cpp function_pointer */
double calls_member_pointer(const Vector &v) {
    double (Vector::*measure)() const = &Vector::length;
    return (v.*measure)();
}

} // namespace physics
