/* Reads sysfs and /proc/cpuinfo, and makes do where a container hides them. */
#include "predict/topology.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    LINE_BYTES = 512,
    MOST_CACHE_FOLDERS = 10
};

struct line {
    char text[LINE_BYTES];
};

/* Empty if there is no such file. */
static struct line processor_fact(int processor, const char *folder, const char *name) {
    struct line line = {""};
    char path[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s/%s", processor, folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line.text, sizeof line.text, file)) {
            line.text[0] = '\0';
        }
        fclose(file);
    }
    return line;
}

/* How many of the chosen processors are in a list such as "0-3,8". */
static size_t chosen_in(const struct topology *topology, const char *list) {
    size_t count = 0;
    for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (size_t i = 0; i < topology->cores; i++) {
            count += topology->processors[i] >= first && topology->processors[i] <= last;
        }
    }
    return count;
}

static void add_cache(struct topology *topology, long bytes, size_t sharers) {
    size_t count = topology->cache_count;
    if (count < MACHINE_MOST_CACHES && bytes > 0 &&
        (count == 0 || (size_t)bytes > topology->caches[count - 1].bytes)) {
        topology->caches[topology->cache_count++] =
            (struct cache){(size_t)bytes, sharers > 0 ? sharers : 1};
    }
}

static void find_caches(struct topology *topology) {
    int first = topology->processors[0];
    for (int index = 0; index < MOST_CACHE_FOLDERS; index++) {
        char folder[32];
        snprintf(folder, sizeof folder, "cache/index%d", index);
        if (processor_fact(first, folder, "type").text[0] != 'I') { /* for instructions */
            struct line sharers = processor_fact(first, folder, "shared_cpu_list");
            long kib = strtol(processor_fact(first, folder, "size").text, NULL, 10);
            add_cache(topology, kib * 1024, chosen_in(topology, sharers.text));
        }
    }
#ifdef _SC_LEVEL1_DCACHE_SIZE
    if (topology->cache_count == 0) {
        add_cache(topology, sysconf(_SC_LEVEL1_DCACHE_SIZE), 1);
        add_cache(topology, sysconf(_SC_LEVEL2_CACHE_SIZE), 1);
        add_cache(topology, sysconf(_SC_LEVEL3_CACHE_SIZE), topology->cores);
    }
#endif
    if (topology->cache_count == 0) {
        topology->caches_are_guessed = true;
        add_cache(topology, 32 << 10, 1);
        add_cache(topology, 512 << 10, 1);
        add_cache(topology, 32 << 20, topology->cores);
    }
}

void topology_name(char *name, size_t size) {
    struct utsname system;
    snprintf(name, size, "%s", uname(&system) == 0 ? system.machine : "this machine");
    FILE *file = fopen("/proc/cpuinfo", "re");
    struct line line;
    while (file && fgets(line.text, sizeof line.text, file)) {
        const char *colon = strchr(line.text, ':');
        if (colon && span_is(span_trimmed(line.text, (size_t)(colon - line.text)), "model name")) {
            struct span model = span_trimmed(colon + 1, strcspn(colon + 1, "\n"));
            if (model.length > 0) {
                snprintf(name, size, "%.*s", (int)model.length, model.start);
            }
            break;
        }
    }
    if (file) {
        fclose(file);
    }
}

bool topology_find(size_t most_cores, struct topology *topology, struct error *error) {
    *topology = (struct topology){0};
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return FAIL_ERRNO(error, "cannot find the processors, of which phasm knows at most %d",
                          CPU_SETSIZE);
    }
    for (int processor = 0; processor < CPU_SETSIZE && topology->cores < most_cores; processor++) {
        if (CPU_ISSET((size_t)processor, &allowed) &&
            !chosen_in(topology,
                       processor_fact(processor, "topology", "thread_siblings_list").text)) {
            topology->processors[topology->cores++] = processor;
        }
    }
    find_caches(topology);
    topology_name(topology->name, sizeof topology->name);
    return true;
}
