/* Each wrong file is told what it is, and how to export it properly. */
#include "subject.h"

#include <stdlib.h>

#define EXPORT "torch.jit.script(model.eval()).save("

static void refused(const char *name, const char *cause, const char *cure) {
    assert_file_refused(name, NULL, cause, cure);
}

TEST(files_that_only_python_can_use_are_known_by_their_contents) {
    refused("wrong/state_dict.pt", "is a state_dict", "load_state_dict");
    refused("wrong/pickled.pt", "is a pickled module", EXPORT);
    refused("wrong/tensor.pt", "is a saved tensor", EXPORT);
    refused("wrong/legacy.pt", "legacy format of torch.save", EXPORT);
    refused("wrong/pickle.pt", "is a Python pickle", EXPORT);
    refused("wrong/source.pt", "is Python source", EXPORT);
    refused("wrong/weights.pt", "is a safetensors file", "load_state_dict");
    refused("wrong/table.npz", "holds no PyTorch model", EXPORT);
}

/* An old libtorch can run none, and a new one needs more of it than this. */
TEST(a_package_names_the_pytorch_that_it_needs) {
    refused("wrong/bare_package.pt2", "is an AOTInductor package", "2.8 or later");
}

TEST(no_cut_or_changed_byte_leads_outside_an_archive) {
    struct subject *subject = subject_open("mlp.pt", (struct subject_options){0});
    size_t size = subject->file.size;
    struct torch_file file;
    size_t noticed = 0;
    for (size_t i = 0; i < size; i++) {
        char *bytes = memcpy(malloc(size), subject->file.bytes, size);
        bytes[i] = (char)~bytes[i];
        noticed += !torch_file_identify(bytes, size, &file, &subject->error);
        const char *cut = memcpy(bytes + size - i, subject->file.bytes, i);
        assert_false(torch_file_identify(cut, i, &file, &subject->error));
        free(bytes);
    }
    assert_true(noticed > sizeof(float) * (4 + 16 + 3) * 16); /* the weights at least */
    subject_free(subject);
}

TEST(broken_files_never_reach_libtorch) {
    refused("wrong/empty.pt", "is empty", EXPORT);
    refused("wrong/truncated.pt", "is a truncated zip", "save it again");
    refused("wrong/damaged.pt", "fails its checksum", "save it again");
}

TEST(an_unknown_operator_is_named) {
    refused("wrong/unknown_operator.pt", "the operator own::bend,", "PyTorch's own operators");
    refused("wrong/later_operator.pt", "the operator aten::bend,", "a later libtorch");
}

TEST(wrong_shapes_are_a_fault_of_the_binding) {
    refused("wrong/wrong_inputs.pt", "given float32 (n, 4)", "1x4 and 5x16");
    refused("wrong/wrong_outputs.pt", "gives 6 values for a row, but the binding has 3", "return");
    refused("wrong/three_arguments.pt", "takes 3 tensors, but the binding has 2", "one for each");
    refused("wrong/split.pt", "splits the output \"y\"", "in the order of the binding");
    refused("wrong/misnamed.pt", "none named \"e\"", "name each");
    struct subject *subject = subject_try("wrong/wrong_inputs.pt", (struct subject_options){0});
    assert_int_equal(subject->error.result, PHASM_ERROR_BINDING);
    subject_free(subject);
}

TEST(answers_must_depend_on_the_row_alone) {
    refused("wrong/dropout_traced.pt", "dropout fixed in training mode", "model.eval()");
    refused("wrong/batch_norm_traced.pt", "batch norm fixed in training mode", "model.eval()");
    refused("wrong/random.pt", "different answers to the same inputs", "random numbers");
    refused("wrong/counting.pt", "sets its attribute \"calls\"", "an input and an output");
    refused("wrong/scratching.pt", "writes into one of its buffers", "in forward");
    refused("wrong/mixing.pt", "another answer in a batch than alone", "state batched");
}

TEST(a_model_that_needs_autograd_is_told_so) {
    refused("wrong/differentiating.pt", "takes gradients", "write the derivative out");
}

TEST(what_could_mean_two_things_is_not_guessed) {
    refused("wrong/ambiguous.pt", "runs both as", "state which");
    refused("wrong/misplaced.pt", "takes \"t\" in another place", "name every argument");
    refused("wrong/log_variance.pt", "the rest is negative", "standard deviation");
    refused("wrong/not_finite.pt", "no finite answer", "check its weights");
    refused("wrong/takes_list.pt", "takes \"parts\" as List[Tensor]", "only tensors");
}

TEST(a_statement_is_never_overruled) {
    assert_file_refused("mlp.pt", "float64", "given float64 (n, 4)", "state how");
    assert_file_refused("mlp.pt", "separate", "takes 1 tensor", "one for each");
    assert_file_refused("mlp.pt", "uncertainty", "gives none", "after the outputs");
    assert_file_refused("mlp.pt", "shape=2x3", "a shape of 6 values", "state a shape");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_only_python_can_use_are_known_by_their_contents),
        cmocka_unit_test(a_package_names_the_pytorch_that_it_needs),
        cmocka_unit_test(no_cut_or_changed_byte_leads_outside_an_archive),
        cmocka_unit_test(broken_files_never_reach_libtorch),
        cmocka_unit_test(an_unknown_operator_is_named),
        cmocka_unit_test(wrong_shapes_are_a_fault_of_the_binding),
        cmocka_unit_test(answers_must_depend_on_the_row_alone),
        cmocka_unit_test(a_model_that_needs_autograd_is_told_so),
        cmocka_unit_test(what_could_mean_two_things_is_not_guessed),
        cmocka_unit_test(a_statement_is_never_overruled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
