// Keeps the locks of malloc, the loader and the C++ unwinder busy.
#include "work.h"

#include <dlfcn.h>
#include <stdexcept>

namespace physics {
WHOLE void fail(double) {
    throw std::runtime_error("a message that is too long to be kept in place");
}
} // namespace physics

int main() {
    FOR_SECONDS(0.4) {
        for (int i = 0; i < 50; i++) {
            try {
                physics::fail(0);
            } catch (const std::exception &) {
            }
        }
        dlclose(dlopen("./first.so", RTLD_NOW));
    }
}
