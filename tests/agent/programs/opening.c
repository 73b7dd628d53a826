/* Opens, calls and closes each library that is named, as a daemon would that has closed all of its
 * descriptors and cleared its environment. For "-" it waits for stdin. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **words) {
    for (int descriptor = 3; descriptor < 1024; descriptor++) {
        close(descriptor);
    }
    unsetenv("PHASM_SUPERVISOR");
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "-") == 0) {
            fclose(fopen("waiting", "w"));
            getchar();
            continue;
        }
        void *library = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
        void *symbol = library ? dlsym(library, "outer") : NULL;
        Dl_info place;
        if (!symbol || !dladdr(symbol, &place)) {
            return 1;
        }
        double (*outer)(double) = NULL;
        memcpy(&outer, &symbol, sizeof outer);
        printf("%g\n", outer(i));
        dlclose(library);
        /* Every other time, the next must go elsewhere. */
        if (i % 2 == 0 && mmap(place.dli_fbase, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                               0) == MAP_FAILED) {
            return 1;
        }
    }
    return 0;
}
