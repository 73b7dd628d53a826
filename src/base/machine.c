/* The nodes of a cluster may share a host name, but not the kernel's random name for a boot. */
#include "base/machine.h"

#include "base/descriptors.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Read once, so that a later shortage of descriptors cannot change it. */
static uint64_t boot_hash(void) {
    static _Atomic uint64_t known;
    if (known == 0) {
        char name[40] = "";
        int descriptor = descriptor_open("/proc/sys/kernel/random/boot_id", O_RDONLY);
        if (descriptor >= 0) {
            (void)!read(descriptor, name, sizeof name - 1);
            close(descriptor);
        }
        atomic_compare_exchange_strong(&known, &(uint64_t){0}, text_hash(1, name) | 1);
    }
    return known;
}

uint64_t machine_identity(void) {
    struct utsname system = {0};
    struct stat space = {0};
    uname(&system);
    stat("/proc/self/ns/pid", &space);
    return text_hash(boot_hash() + space.st_ino, system.nodename);
}
