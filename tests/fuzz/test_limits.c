/* Input past a limit is refused with its cause, by a process that has little memory and time. */
#include "base/text.h"
#include "discover/tracer/format.h"
#include "fuzz/readers.h"
#include "store/captures.h"
#include "store/shard_format.h"
#include "support/assertions.h"
#include "support/sandbox.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEBIBYTE ((off_t)1 << 40)
#define BYTES(text) ((struct span){text, sizeof(text) - 1})
#define BINDING_START "{\"format\": \"phasm-binding\", \"version\": 1, \"name\": \"f\", "
#define ONE_VARIABLE                                                                               \
    "\"variables\": [{\"name\": \"x\", \"type\": \"double\", \"direction\": \"inout\"}], "
#define ONE_LOCAL "\"callsite\": [{\"optic\": \"local\", \"name\": \"x\", \"children\": ["
#define LEAF "{\"optic\": \"primitive\", \"variable\": \"x\"}"

enum {
    MIB = 1 << 20,
    MEMORY_BYTES = 128 * MIB, /* of address space */
    PROCESSOR_SECONDS = 3,
    PATIENCE_SECONDS = 120, /* by the wall clock, for a reader that waits for ever */
};

static struct input input;
static struct error *refusal; /* shared with the reading process */

static int set_up(void **state) {
    int status = sandbox_enter(state);
    input = input_in(sandbox_folder(), binding_of_doubles(2));
    return status;
}

static int tear_down(void **state) {
    binding_free((struct binding *)input.binding);
    return sandbox_leave(state);
}

/* ---- Making input ---------------------------------------------------------------------------- */

static FILE *begin(struct span start) {
    remove(input.path);
    FILE *file = fopen(input.path, "we");
    assert_non_null(file);
    fwrite(start.start, 1, start.length, file);
    return file;
}

static FILE *repeat(FILE *file, const char *text, size_t count) {
    while (count-- > 0) {
        fputs_unlocked(text, file);
    }
    return file;
}

static void end(FILE *file, const char *text) {
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void make_sparse(struct span start, off_t size) {
    end(begin(start), "");
    assert_int_equal(truncate(input.path, size), 0);
}

static void make_zeros(void) {
    remove(input.path);
    assert_int_equal(symlink("/dev/zero", input.path), 0);
}

static void make_pipe(void) {
    remove(input.path);
    assert_int_equal(mkfifo(input.path, 0600), 0);
}

/* Ends the file, and stores the length of what follows a little-endian field in that field. */
static void end_with_length(FILE *file, const char *text, long field, size_t field_bytes) {
    fputs(text, file);
    uint64_t length = (uint64_t)(ftell(file) - field) - field_bytes;
    fseek(file, field, SEEK_SET);
    fwrite(&length, field_bytes, 1, file);
    end(file, "");
}

static FILE *begin_npy(const char *rows) {
    FILE *file = begin(BYTES("\x93NUMPY\2\0....{'fortran_order': False, "));
    fprintf(file, "'shape': (%s,), 'descr': [", rows);
    return file;
}

static void end_npy(FILE *file) {
    fputs("]}", file);
    repeat(file, " ", (size_t)(63 - ftell(file) % 64));
    end_with_length(file, "\n", 8, sizeof(uint32_t));
}

/* ---- Reading it ------------------------------------------------------------------------------ */

static void check_refused(reader *take, const char *cause, int line) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* cmocka would go on to the next test */
        setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES});
        setrlimit(RLIMIT_CPU, &(struct rlimit){PROCESSOR_SECONDS, PROCESSOR_SECONDS});
        alarm(PATIENCE_SECONDS);
        *refusal = (struct error){.text = "it was accepted, or the process ended"};
        _exit(take(&input, refusal));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    _assert_int_equal((unsigned)status, 0, __FILE__, line);
    check_contains(refusal->text, cause, __FILE__, line);
}
#define assert_refused(take, cause) check_refused(take, cause, __LINE__)

/* Through a pipe comes the start, and then the text again and again until the reader has gone. */
static void check_endless(reader *take, const char *start, const char *text, const char *cause,
                          int line) {
    make_pipe();
    pid_t writer = fork();
    if (writer == 0) {
        alarm(PATIENCE_SECONDS);
        FILE *file = fopen(input.path, "we");
        fputs(start, file);
        while (fputs_unlocked(text, file) >= 0) {
        }
        _exit(0);
    }
    check_refused(take, cause, line);
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}
#define assert_endless_refused(...) check_endless(__VA_ARGS__, __LINE__)

static void assert_only_small_files_are_read(reader *take, off_t limit) {
    make_sparse(BYTES("{"), limit + 1);
    assert_refused(take, "over the limit of");
    make_sparse(BYTES("{"), TEBIBYTE);
    assert_refused(take, "over the limit of");
    make_zeros();
    assert_refused(take, "is not a regular file");
    make_pipe();
    assert_refused(take, "is not a regular file");
}

static void assert_json_is_limited(reader *take, off_t limit) {
    assert_only_small_files_are_read(take, limit);
    end(repeat(begin(BYTES("")), "[{\"a\":", 100000), "");
    assert_refused(take, "column 481: it is nested over the limit of 160 levels");
}

/* ---- The readers ----------------------------------------------------------------------------- */

TEST(a_model_past_its_limits_is_refused) {
    assert_only_small_files_are_read(read_model, 1024 * MIB);
    end(begin(BYTES("\0\0\0\0\0\0\0\x40{}")), "");
    assert_refused(read_model, "is not a safetensors file");
    make_sparse(BYTES("\1\0\0\2\0\0\0\0{"), 33 * MIB);
    assert_refused(read_model, "header of 33554433 bytes, over the limit of 32 MiB");
    end_with_length(begin(BYTES("........{\"t\":{\"data_offsets\":[0,\"4611686018427387904\"]}}")),
                    "", 0, sizeof(uint64_t));
    assert_refused(read_model, "is cut short by 4611686018427387904 bytes");
    end_with_length(repeat(begin(BYTES("........{\"t\":")), "[", MIB), "", 0, sizeof(uint64_t));
    assert_refused(read_model, "over the limit of 160 levels");
    end_with_length(repeat(begin(BYTES("........{\"t\":[")), "0,0,0,0,", 2 * MIB), "0]}", 0,
                    sizeof(uint64_t));
    assert_refused(read_model, "over the limit of 2097153 values");
}

static void make_nested_binding(const char *optic, size_t depth) {
    FILE *file = begin(BYTES(BINDING_START ONE_VARIABLE ONE_LOCAL));
    end(repeat(repeat(repeat(file, optic, depth), LEAF, 1), "]}", depth), "]}]}");
}

TEST(a_binding_past_its_limits_is_refused) {
    assert_json_is_limited(read_binding, 16 * MIB);
    end(repeat(begin(BYTES("[")), "0,0,0,0,", MIB), "0]");
    assert_refused(read_binding, "over the limit of 2097152 values");
    make_nested_binding("{\"optic\": \"deref\", \"children\": [", 63);
    assert_refused(read_binding, "over the limit of 64 levels");
    make_nested_binding("{\"optic\": \"array\", \"count\": 1, \"stride\": 8, \"children\": [", 17);
    assert_refused(read_binding, "over the limit of 16 axes");
    make_nested_binding("{\"optic\": \"array\", \"count\": 1025, \"stride\": 8, \"children\": [",
                        2);
    assert_refused(read_binding, "past the limit of 1048576 values");
    end(repeat(begin(BYTES(BINDING_START "\"variables\": [")), "{},", 4096), "{}]}");
    assert_refused(read_binding, "over the limit of 4096");
    end(repeat(begin(BYTES(BINDING_START ONE_VARIABLE ONE_LOCAL)),
               "{\"optic\": \"deref\", \"children\": []},", 16384),
        LEAF "]}]}");
    assert_refused(read_binding, "over the limit of 16384 nodes");
}

TEST(the_deepest_binding_is_within_the_limit_of_json) {
    struct error error;
    make_nested_binding("{\"optic\": \"deref\", \"children\": [", 62);
    assert_true(read_binding(&input, &error));
}

TEST(a_npy_file_past_its_limits_is_refused) {
    reader *const readers[] = {read_shards, read_table};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        make_sparse(BYTES("\x93NUMPY\2\0\xff\xff\xff\xff{"), TEBIBYTE);
        assert_refused(readers[i], "header claims 4294967295 bytes, over the limit of 16 MiB");
        end_npy(repeat(begin_npy("1"), "('x0', '<f8'), ", 12292));
        assert_refused(readers[i], "more fields than a binding can have");
        end_npy(repeat(begin_npy("1"), "('x0', '<f8', (4294967296, 4294967296))", 1));
        assert_refused(readers[i], "a field of a type or size that no capture has");
        end_npy(repeat(begin_npy("1"), "('x0', [", MIB));
        assert_refused(readers[i], "its header is damaged");
        end_npy(repeat(begin_npy("9999999999999999999"), "('x0', '<f8'), ('x1', '<f8')", 1));
        assert_refused(readers[i], "cut short");
    }
    end_npy(repeat(begin_npy("1"), "('x0', '<f8', (16777217,))", 1));
    assert_refused(read_table, "over the limit of 128 MiB each");
    make_zeros();
    assert_refused(read_shards, "it is not a .npy file");
    make_pipe();
    assert_refused(read_shards, "it cannot be read");
}

TEST(a_validation_shard_of_the_widest_binding_is_read) {
    struct error error;
    phasm_builder *builder = phasm_builder_new("wide");
    for (int i = 0; i < BINDING_MAX_VARIABLES; i++) {
        struct number_text name = number_text(i);
        phasm_primitive(phasm_local(builder, name.digits), PHASM_FLOAT, name.digits, PHASM_INOUT);
    }
    struct binding *binding = binding_finish(builder, &error);
    struct shard *shard = shard_new(input.folder, binding, SHARD_VALIDATION, 1, &error);
    char *row = calloc(1, shard_row_bytes(binding, SHARD_VALIDATION));
    struct captures captures = {0};
    assert_true(
        shard_append(shard, row, 1, &error) &&
        captures_read_of_model(input.folder, binding, SHARD_VALIDATION, 1, MIB, &captures, &error));
    assert_int_equal(captures.count, 1);
    free(captures.rows);
    free(row);
    shard_free(shard);
    binding_free(binding);
}

TEST(a_text_table_past_its_limits_is_refused) {
    make_zeros();
    assert_refused(read_table, "this is not text");
    make_sparse(BYTES("x0,x1\n1,2\n"), TEBIBYTE);
    assert_refused(read_table, "line 3: this is not text");
    assert_endless_refused(read_table, "x0,x1\n", "1,", "line 2: it is over the limit of 1048960");
    assert_endless_refused(read_table, "x0,x1\n1,\"", "2\n", "opens a quote that is not closed");
    assert_endless_refused(read_table, "", "a title\n", "up to line 1001, no line names the");
    end(repeat(begin(BYTES("x0,x1\n1,")), "1", 1101), "\n");
    assert_refused(read_table, "1100 characters");
    /* Each quote must not look at the whole of the line's start again. */
    assert_endless_refused(read_table, "", " ", "over the limit");
    end(repeat(repeat(begin(BYTES("x0,x1\n")), "#", MIB / 2), ",\"", MIB / 2), "\n");
    assert_refused(read_table, "over the limit");
}

TEST(a_profile_past_its_limits_is_refused) {
    make_zeros();
    assert_refused(read_profile, "line 1: it is longer than 16 MiB");
    make_sparse(BYTES("main;f 1\n"), TEBIBYTE);
    assert_refused(read_profile, "line 2: it is longer than 16 MiB");
    assert_endless_refused(read_profile, "", "solve;flux;", "it is longer than 16 MiB");
    end(repeat(begin(BYTES("")), "f;g;", 3 * MIB), "f 1\n");
    assert_refused(read_profile, "line 1: the stack is over the limit of 1048576 frames");
    assert_endless_refused(read_profile, "a 1 1.5: 1 cycles:\n", "\t1 f (a)\n",
                           "the stack is over the limit of 1048576 frames");
    end(begin(BYTES("main 1e300\n")), "");
    assert_refused(read_profile, "a count must lie from 0 to 1e+18");
}

TEST(a_script_past_its_limits_is_refused) {
    make_zeros();
    assert_refused(read_script, "a line may have at most 4096 bytes");
    make_sparse(BYTES("list\n"), TEBIBYTE);
    assert_refused(read_script, ":2: a line may have at most 4096 bytes");
    assert_endless_refused(read_script, "print ", "x", "a line may have at most 4096 bytes");
    end(repeat(begin(BYTES("print ")), "x", 4091), "\n");
    assert_refused(read_script, "a line may have at most 4096 bytes");
    end(repeat(begin(BYTES("train")), " x", 32), "\n");
    assert_refused(read_script, "a line may have at most 32 words");
}

#ifdef WITH_TRACE
static void make_trace(struct trace_header header, const void *body, size_t size) {
    FILE *file = begin(BYTES(""));
    trace_begin(file);
    fwrite(&header, sizeof header, 1, file);
    fwrite(body, 1, size, file);
    end(file, "");
}

TEST(a_trace_past_its_limits_is_refused) {
    struct error error;
    struct trace_call call = {.flags = CALL_RETURNED};
    make_trace((struct trace_header){TRACE_CALL, sizeof call}, &call, sizeof call);
    assert_true(read_trace(&input, &error));
    make_trace((struct trace_header){TRACE_CALL, 256 * MIB}, &call, sizeof call);
    assert_refused(read_trace, "the trace is damaged");
    call.cell_count = UINT64_C(1) << 61; /* whose size wraps around to nothing */
    make_trace((struct trace_header){TRACE_CALL, sizeof call}, &call, sizeof call);
    assert_refused(read_trace, "the trace is damaged");
    const uint64_t event[sizeof(struct trace_event) / TRACE_WORD + TRACE_MOST_FRAMES + 1] = {0};
    make_trace((struct trace_header){TRACE_EVENT, sizeof event}, event, sizeof event);
    assert_refused(read_trace, "the trace is damaged");
}
#endif

TEST(other_json_past_its_limits_is_refused) {
    assert_json_is_limited(read_machine, MIB);
    assert_json_is_limited(read_description, 64 * MIB);
    assert_int_equal(symlink("captures", sandbox_path("summaries")), 0);
    assert_json_is_limited(read_summaries, 16 * MIB);
}

TEST(an_archive_past_its_limits_is_refused) {
    enum {
        ENTRIES = UINT16_MAX,
        DATA_BYTES = 4 * MIB
    };
    assert_only_small_files_are_read(read_torch_file, 1024 * MIB);
    /* Every entry is the same 4 MiB of zeros, with their true checksum: 256 GiB to verify. */
    FILE *file = begin(BYTES("PK\3\4"));
    fseek(file, 30 + DATA_BYTES, SEEK_SET);
    for (int i = 0; i < ENTRIES; i++) {
        fwrite((char[46]){"PK\1\2\0\0\0\0\0\0\0\0\0\0\0\0\x6a\x40\x47\x11\0\0\x40\0\0\0\x40\0\x0f"},
               46, 1, file);
        fputs(i % 2 ? "m/constants.pkl" : "archiv/data.pkl", file);
    }
    fwrite((char[22]){"PK\5\6\0\0\0\0\0\0\xff\xff\0\0\0\0\x1e\0\x40"}, 22, 1, file);
    end(file, "");
    assert_refused(read_torch_file, "its directory does not fit its contents");
}

#define WITH_INPUT(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    refusal =
        mmap(NULL, sizeof *refusal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        WITH_INPUT(a_model_past_its_limits_is_refused),
        WITH_INPUT(a_binding_past_its_limits_is_refused),
        WITH_INPUT(the_deepest_binding_is_within_the_limit_of_json),
        WITH_INPUT(a_npy_file_past_its_limits_is_refused),
        WITH_INPUT(a_validation_shard_of_the_widest_binding_is_read),
        WITH_INPUT(a_text_table_past_its_limits_is_refused),
        WITH_INPUT(a_profile_past_its_limits_is_refused),
        WITH_INPUT(a_script_past_its_limits_is_refused),
#ifdef WITH_TRACE
        WITH_INPUT(a_trace_past_its_limits_is_refused),
#endif
        WITH_INPUT(other_json_past_its_limits_is_refused),
        WITH_INPUT(an_archive_past_its_limits_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
