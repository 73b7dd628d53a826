// A method, references and overloads, whose bindings are assumed from the debug information.
namespace physics {

struct Matter {
    const char *name = "air";
};

struct Gas : Matter {
    double constant = 8;
    double pressure(const double &temperature, double &work);
};

double Gas::pressure(const double &temperature, double &work) {
    work = constant * temperature;
    return work / 2;
}

float square(float x) {
    return x * x;
}

double square(double x) {
    return x * x;
}

} // namespace physics

int main() {
    double work = 0;
    physics::Gas().pressure(300, work);
    return physics::square(3.0F) < 0 || physics::square(work) < 0 ? 1 : 0;
}
