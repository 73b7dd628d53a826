/* An AOTInductor package, which needs libtorch 2.8 or later. */
#include "subject.h"

#include <stdlib.h>
#include <unistd.h>

TEST(a_package_gives_pythons_answers_and_leaves_no_files) {
    char folder[] = TORCH_MODELS "/unpacked-XXXXXX";
    setenv("TMPDIR", mkdtemp(folder), 1);
    struct subject *subject = subject_open("package.pt2", (struct subject_options){0});
    unsetenv("TMPDIR");
    assert_int_equal(rmdir(folder), 0);
    assert_string_equal(convention_text(module_convention(subject->module)).words,
                        "separate batched float32 no-uncertainty");
    assert_answers_as_python(subject, 2e-6);
    assert_null(module_lower(subject->module, &subject->request, &subject->error));
    assert_contains(subject->error.text, "is compiled code");
    subject_free(subject);
}

TEST(its_code_never_sees_inputs_that_it_was_not_compiled_for) {
    const char *const wrong[] = {"float64", "columns", "unbatched"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        assert_file_refused("package.pt2", wrong[i], "compiled for float32 (n, 3), (n)", "export");
    }
}

TEST(a_package_that_cannot_be_called_safely_is_never_loaded) {
    assert_file_refused("wrong/cuda.pt2", NULL, "compiled for cuda, but the device is cpu",
                        "PHASM_DEVICE");
    assert_file_refused("wrong/integers.pt2", NULL, "not all float32", "convert them");
    assert_file_refused("wrong/strided.pt2", NULL, "not contiguous", ".contiguous()");
    assert_file_refused("wrong/renamed.pt2", NULL, "names it does not tell", "plain tuple");
}

TEST(a_package_that_cannot_be_unpacked_names_the_setting) {
    setenv("TMPDIR", TORCH_MODELS "/missing", 1);
    assert_file_refused("package.pt2", NULL, "No such file", "TMPDIR");
    unsetenv("TMPDIR");
}

TEST(a_program_that_was_exported_but_not_compiled_is_told_apart) {
    assert_file_refused("wrong/exported.pt2", NULL, "is from torch.export.save",
                        "aoti_compile_and_package");
}

int main(void) {
    /* The package's own checks, so that breaking its limits on rows would fail. */
    setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_package_gives_pythons_answers_and_leaves_no_files),
        cmocka_unit_test(its_code_never_sees_inputs_that_it_was_not_compiled_for),
        cmocka_unit_test(a_package_that_cannot_be_called_safely_is_never_loaded),
        cmocka_unit_test(a_package_that_cannot_be_unpacked_names_the_setting),
        cmocka_unit_test(a_program_that_was_exported_but_not_compiled_is_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
