/* Values are classified and seated as the System V supplement for x86-64 says, and on that
 * processor as the compiler passes them. */
#include "base/text.h"
#include "discover/signature.h"
#include "support/test.h"

#include <string.h>

#define NUMBER(name, bytes, aligned)                                                               \
    { .kind = DATA_PRIMITIVE, .size = (bytes), .alignment = (aligned), .primitive = (name) }
static const struct data_type nothing = {.kind = DATA_VOID};
static const struct data_type byte = NUMBER(PHASM_INT8, 1, 1);
static const struct data_type integer = NUMBER(PHASM_INT32, 4, 4);
static const struct data_type single = NUMBER(PHASM_FLOAT, 4, 4);
static const struct data_type real = NUMBER(PHASM_DOUBLE, 8, 8);
static const struct data_type extended = NUMBER(PHASM_LONG_DOUBLE, 16, 16);
static const struct data_type pointer = {.kind = DATA_POINTER, .size = 8, .alignment = 8};

#define MEMBERS(...) ((const struct data_member[]){__VA_ARGS__})
#define AT(where, what)                                                                            \
    { .name = "m", .type = (what), .offset = (where) }
#define RECORD(which, bytes, aligned, ...)                                                         \
    (&(const struct data_type){.kind = (which),                                                    \
                               .size = (bytes),                                                    \
                               .alignment = (aligned),                                             \
                               .members = MEMBERS(__VA_ARGS__),                                    \
                               .member_count = COUNT_OF(MEMBERS(__VA_ARGS__))})
#define STRUCT(...) RECORD(DATA_STRUCT, __VA_ARGS__)
#define MANY(which, element, number, aligned)                                                      \
    (&(const struct data_type){.kind = (which),                                                    \
                               .size = (element).size * (number),                                  \
                               .alignment = (aligned),                                             \
                               .target = &(element),                                               \
                               .count = (number)})

static struct arena arena;

static struct signature signature_for(const struct data_type *result,
                                      const struct data_type *const *types, size_t count) {
    struct prototype_parameter *parameters = ARENA_NEW(&arena, struct prototype_parameter, count);
    for (size_t i = 0; i < count; i++) {
        parameters[i] = (struct prototype_parameter){"p", types[i]};
    }
    struct prototype prototype = {
        .name = "f", .result = result, .parameters = parameters, .parameter_count = count};
    struct signature signature;
    struct error error;
    assert_true(signature_of(&arena, &prototype, &signature, &error));
    return signature;
}

TEST(values_get_their_classes) {
    const struct {
        const struct data_type *type;
        enum value_class classes[2];
    } cases[] = {
        {&byte, {CLASS_INTEGER}},
        {&pointer, {CLASS_INTEGER}},
        {&single, {CLASS_SSE}},
        {&extended, {CLASS_X87}},
        {&(struct data_type)NUMBER(PHASM_COMPLEX_FLOAT, 8, 4), {CLASS_SSE}},
        {&(struct data_type)NUMBER(PHASM_COMPLEX_DOUBLE, 16, 8), {CLASS_SSE, CLASS_SSE}},
        {&(struct data_type)NUMBER(PHASM_COMPLEX_LONG_DOUBLE, 32, 16), {CLASS_X87, CLASS_X87}},
        {STRUCT(8, 4, AT(0, &single), AT(4, &integer)), {CLASS_INTEGER}},
        {STRUCT(16, 8, AT(0, &real), AT(8, &byte)), {CLASS_SSE, CLASS_INTEGER}},
        {STRUCT(12, 4, AT(0, MANY(DATA_ARRAY, single, 3, 4))), {CLASS_SSE, CLASS_SSE}},
        {STRUCT(24, 8, AT(0, MANY(DATA_ARRAY, real, 3, 8))), {CLASS_MEMORY}},
        {STRUCT(800, 8, AT(0, MANY(DATA_ARRAY, real, 100, 8))), {CLASS_MEMORY}},
        {STRUCT(9, 1, AT(0, &byte), AT(1, &real)), {CLASS_MEMORY}},
        {STRUCT(16, 16, AT(0, &extended)), {CLASS_X87}},
        {STRUCT(8, 4, AT(0, &single), {"bits", &integer, 4, 0, 3}), {CLASS_INTEGER}},
        {RECORD(DATA_UNION, 8, 8, AT(0, &real), AT(0, &pointer)), {CLASS_INTEGER}},
        {RECORD(DATA_UNION, 16, 16, AT(0, &extended), AT(0, &real)), {CLASS_MEMORY}},
        {RECORD(DATA_UNION, 16, 16, AT(0, &extended), AT(0, &integer)), {CLASS_MEMORY}},
        {MANY(DATA_VECTOR, real, 2, 16), {CLASS_SSE, CLASS_SSE_UP}},
        {MANY(DATA_VECTOR, real, 4, 32), {CLASS_SSE, CLASS_SSE_UP}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const enum value_class *found = signature_for(cases[i].type, NULL, 0).result.classes;
        if (found[0] != cases[i].classes[0] || found[1] != cases[i].classes[1]) {
            fail_msg("case %zu has the classes %d and %d", i, found[0], found[1]);
        }
    }
}

TEST(a_class_with_a_destructor_goes_by_reference) {
    struct data_type object = *STRUCT(8, 8, AT(0, &real));
    object.is_nontrivial = true;
    struct signature signature = signature_for(&object, (const struct data_type *[]){&object}, 1);
    struct seating seating = signature_seat(&arena, &signature);
    assert_true(seating.result.in_memory);
    assert_true(signature.parameters[0].is_pointer);
    assert_false(seating.parameters[0].in_memory);
    assert_int_equal(seating.parameters[0].registers[0], 1);
}

TEST(only_an_old_style_definition_promotes_floats) {
    struct prototype_parameter parameters[] = {{"x", &single}, {"y", &real}};
    struct prototype prototype = {
        .name = "f", .result = &nothing, .parameters = parameters, .parameter_count = 2};
    for (int is_old = 0; is_old < 2; is_old++) {
        struct signature signature;
        struct error error;
        prototype.is_old_style = is_old;
        assert_true(signature_of(&arena, &prototype, &signature, &error));
        assert_int_equal(signature.parameters[0].is_promoted, is_old);
        assert_false(signature.parameters[1].is_promoted);
    }
}

TEST(an_unknown_type_is_refused_by_name) {
    static const struct data_type opaque = {.kind = DATA_OPAQUE, .size = 8};
    struct prototype_parameter parameter = {"handle", STRUCT(8, 8, AT(0, &opaque))};
    struct prototype prototype = {
        .name = "f", .result = &nothing, .parameters = &parameter, .parameter_count = 1};
    struct signature signature;
    struct error error;
    assert_false(signature_of(&arena, &prototype, &signature, &error));
    assert_non_null(strstr(error.text, "handle"));
}

#ifdef __x86_64__
struct mixed {
    double real;
    void *pointer;
};
struct pair {
    void *first, *second;
};
struct large {
    double reals[3];
};

/* What `record_arrival` found in the registers and above its return address. */
static __attribute__((used)) struct {
    uint64_t integers[6];
    uint64_t vectors[8];
    char stack[96];
} arrival __asm__("arrival");

struct large record_arrival(void *, struct mixed, void *, void *, struct pair, struct large,
                            long double, void *, double, void *);
__asm__(".pushsection .text\n"
        "record_arrival:\n"
        "lea arrival(%rip), %rax\n"
        "mov %rdi, 0(%rax); mov %rsi, 8(%rax); mov %rdx, 16(%rax)\n"
        "mov %rcx, 24(%rax); mov %r8, 32(%rax); mov %r9, 40(%rax)\n"
        "movq %xmm0, 48(%rax); movq %xmm1, 56(%rax); movq %xmm2, 64(%rax)\n"
        "lea 112(%rax), %rdi; lea 8(%rsp), %rsi; mov $96, %ecx; rep movsb\n"
        "mov (%rax), %rax\n"
        "ret\n"
        ".popsection");

/* The pair finds one register left, and so leaves it to a later pointer. */
TEST(seats_are_where_the_compiler_puts_the_values) {
    char marks[8];
    void *singles[] = {marks, marks + 1, marks + 2, marks + 3, marks + 4};
    struct mixed mixed = {1.5, marks + 5};
    struct pair pair = {marks + 6, marks + 7};
    struct large large = {{2.5, 3.5, 4.5}};
    long double wide = 5.5L;
    double last = 6.5;
    (void)record_arrival(singles[0], mixed, singles[1], singles[2], pair, large, wide, singles[3],
                         last, singles[4]);

    const struct data_type *triple = STRUCT(24, 8, AT(0, MANY(DATA_ARRAY, real, 3, 8)));
    const struct data_type *types[] = {&pointer,
                                       STRUCT(16, 8, AT(0, &real), AT(8, &pointer)),
                                       &pointer,
                                       &pointer,
                                       STRUCT(16, 8, AT(0, &pointer), AT(8, &pointer)),
                                       triple,
                                       &extended,
                                       &pointer,
                                       &real,
                                       &pointer};
    const void *values[] = {singles, &mixed, singles + 1, singles + 2, &pair,
                            &large,  &wide,  singles + 3, &last,       singles + 4};
    struct signature signature = signature_for(triple, types, COUNT_OF(values));
    struct seating seating = signature_seat(&arena, &signature);
    assert_int_equal(seating.stack_bytes, 72);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const struct seat *seat = &seating.parameters[i];
        size_t size = types[i] == &extended ? 10 : types[i]->size;
        uint64_t words[2] = {0};
        for (size_t k = 0; !seat->in_memory && k < size / 8; k++) {
            bool is_integer = signature.parameters[i].classes[k] == CLASS_INTEGER;
            words[k] = (is_integer ? arrival.integers : arrival.vectors)[seat->registers[k]];
        }
        assert_memory_equal(seat->in_memory ? arrival.stack + seat->offset : (char *)words,
                            values[i], size);
    }
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_get_their_classes),
        cmocka_unit_test(a_class_with_a_destructor_goes_by_reference),
        cmocka_unit_test(only_an_old_style_definition_promotes_floats),
        cmocka_unit_test(an_unknown_type_is_refused_by_name),
#ifdef __x86_64__
        cmocka_unit_test(seats_are_where_the_compiler_puts_the_values),
#endif
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
