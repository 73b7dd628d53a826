/* One line for the console. What is accepted must be what the commands rely on. */
#include "agent/console/grammar.h"
#include "base/modes.h"
#include "base/network.h"
#include "fuzz/harness.h"

#include <math.h>

static void check_arguments(const struct statement *statement) {
    const double *numbers = statement->numbers;
    switch (statement->verb) {
    case VERB_BOUNDS:
        REQUIRE(statement->name && numbers[0] <= numbers[1], NULL);
        break;
    case VERB_TOLERANCE:
        REQUIRE(statement->name && numbers[0] >= 0 && numbers[1] >= 0, NULL);
        REQUIRE(isfinite(numbers[0]) && isfinite(numbers[1]), NULL);
        break;
    case VERB_NETWORK:
        REQUIRE(numbers[0] >= 0 && numbers[0] <= NETWORK_MAX_HIDDEN_LAYERS, NULL);
        REQUIRE(numbers[1] >= 0 && numbers[1] <= NETWORK_MAX_WIDTH, NULL);
        break;
    case VERB_WAIT:
        REQUIRE(statement->count > 0, NULL);
        break;
    case VERB_MODE:
        REQUIRE((unsigned)statement->mode < MODE_COUNT, NULL);
        break;
    case VERB_REPLACE:
        REQUIRE(statement->name && *statement->name, NULL);
        break;
    default:
        break;
    }
}

bool target_read(char *bytes, size_t size, struct error *error) {
    struct statement statement;
    if (!statement_parse((struct span){bytes, size}, &statement, error)) {
        return false;
    }
    size_t count = statement.word_count;
    REQUIRE(count <= MOST_WORDS && !statement.words[count], NULL);
    REQUIRE((count == 0) == (statement.verb == VERB_NONE), NULL);
    size_t letters = 0;
    for (size_t i = 0; i < count; i++) {
        letters += strlen(statement.words[i]);
    }
    REQUIRE(letters <= size, NULL);
    check_arguments(&statement);
    return true;
}

void target_sow(void) {
    static const char *const lines[] = {"select 'my model' # a comment\r\n",
                                        "wait 1e3",
                                        "mode Infer",
                                        "bounds x -inf 4.5",
                                        "replace f --binding=a.json --header \"b c.h\"",
                                        "tolerance y 0.1 5%",
                                        "network 2 32",
                                        "network auto",
                                        "train --seconds 10",
                                        "use 3",
                                        "time 100",
                                        "\xef\xbb\xbfhelp step"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        sow_text(lines[i]);
    }
    for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
        if (verbs[verb].fewest == 0) {
            sow_text(verbs[verb].name);
        }
    }
    char *longest = text_format("print %0*d", LONGEST_LINE - (int)strlen("print "), 0);
    sow_text(longest);
    free(longest);
}
