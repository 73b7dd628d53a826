/* Exceptions and the end of a thread, which unwind through a replaced function. */
#include <cstdio>
#include <pthread.h>

struct Witness {
    ~Witness() { std::puts("unwound"); }
};

namespace physics {
__attribute__((noinline)) double halve(double x) {
    if (x < 0) {
        throw x;
    }
    if (x == 1000) {
        pthread_exit(nullptr);
    }
    return x / 2;
}
} // namespace physics

static void *leave(void *) {
    Witness witness;
    std::printf("%g\n", physics::halve(1000));
    return nullptr;
}

int main(int count, char **) {
    /* These live in registers that the unwinder must restore. */
    long sum = count;
    long product = count;
    for (int i = 0; i < 40; i++) {
        try {
            Witness witness;
            std::printf("%g\n", physics::halve(i % 2 ? -i : i));
        } catch (double x) {
            sum += static_cast<long>(x);
            product = product * 3 % 1009;
        }
    }
    pthread_t thread;
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);
    std::printf("%ld %ld\n", sum, product);
}
