/* The peer of phasm discover: has libclang parse the files, and does nothing with them.
 * Usage: parse_alone FILE... -- FLAG... */
#include <clang-c/Index.h>
#include <string.h>

int main(int count, char **words) {
    int dashes = 1;
    while (dashes < count && strcmp(words[dashes], "--") != 0) {
        dashes++;
    }
    CXIndex index = clang_createIndex(0, 0);
    int status = dashes < count ? 0 : 2;
    for (int i = 1; i < dashes && status == 0; i++) {
        CXTranslationUnit parsed =
            clang_parseTranslationUnit(index, words[i], (const char *const *)words + dashes + 1,
                                       count - dashes - 1, NULL, 0, 0);
        status = parsed ? 0 : 1;
        clang_disposeTranslationUnit(parsed);
    }
    clang_disposeIndex(index);
    return status;
}
