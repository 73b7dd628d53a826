/* Lists folders. */
#include "store/names.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_name(struct names *names, size_t *capacity, const char *name) {
    if (names->count == *capacity) {
        *capacity = 2 * *capacity + 16;
        char **items = realloc(names->items, *capacity * sizeof *items);
        if (!items) {
            return false;
        }
        names->items = items;
    }
    char *copy = strdup(name);
    if (copy) {
        names->items[names->count++] = copy;
    }
    return copy != NULL;
}

/* On failure errno has the cause. */
static bool read_names(DIR *folder, struct names *names) {
    size_t capacity = 0;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            return errno == 0;
        }
        if (entry->d_name[0] != '.' && !add_name(names, &capacity, entry->d_name)) {
            return false;
        }
    }
}

bool names_list(const char *folder, struct names *names, struct error *error) {
    *names = (struct names){0};
    DIR *open_folder = opendir(folder);
    if (!open_folder) {
        return errno == ENOENT || FAIL_ERRNO(error, "cannot open the folder %s", folder);
    }
    bool listed =
        read_names(open_folder, names) || FAIL_ERRNO(error, "cannot read the folder %s", folder);
    closedir(open_folder);
    if (!listed) {
        names_free(names);
    } else if (names->count > 1) {
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    }
    return listed;
}

bool names_list_in(const char *folder, const char *part, struct names *names, struct error *error) {
    *names = (struct names){0};
    char *path = text_format("%s/%s", folder, part);
    bool listed = path ? names_list(path, names, error) : FAIL_MEMORY(error);
    free(path);
    return listed;
}

void names_free(struct names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    free(names->items);
    *names = (struct names){0};
}

bool name_ends_with(const char *name, const char *ending) {
    size_t length = strlen(name);
    return length >= strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0;
}

/* Needs no memory, and leaves a failing disk for the reader to report: "no" must be true, since it
 * can put a model in use that was rolled back. */
bool name_exists(const char *folder, const char *name) {
    char path[PATH_MAX];
    struct stat status;
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX &&
           (lstat(path, &status) == 0 || errno == EIO || errno == ESTALE || errno == ENOMEM);
}

void name_remove(const char *folder, const char *name) {
    char *path = text_format("%s/%s", folder, name);
    if (path) {
        (void)remove(path);
    }
    free(path);
}
