/* Chooses the binding and the signature: a file that the user gives, or has edited, before what is
 * assumed from a header or the debug information. */
#include "agent/inspect/parts.h"

#include "base/files.h"
#include "base/text.h"
#include "discover/bind.h"
#include "discover/description_json.h"
#include "discover/signature_json.h"
#include "discover/source/source.h"
#include "discover/verdict.h"

#include <stdlib.h>
#include <string.h>

struct choice {
    const struct subject *subject;
    struct replacement *replacement;
    struct description description; /* empty unless the file is discovery's */
    struct binding *binding;
    bool has_signature;
};

static const struct prototype *find_prototype(const struct subject *subject, struct error *error) {
    const char *header = subject->request->header;
    if (!header) {
        struct error cause;
        const struct prototype *prototype =
            binary_prototype(subject->binary, subject->symbol->address, &cause);
        if (!prototype) {
            error_set(error, PHASM_ERROR_BINDING,
                      "%s; or give its prototype with --header, or its description with --binding",
                      cause.text);
        }
        return prototype;
    }
    struct prototype *prototype = ARENA_NEW(subject->arena, struct prototype, 1);
    const struct source_plugin *source = source_load(error);
    const char *name = symbol_display_name(subject->arena, subject->symbol->name);
    name = strchr(name, '(') ? subject->name : name;
    return source && source->prototype(subject->arena, header, name, (struct word_list){0},
                                       prototype, error)
               ? prototype
               : NULL;
}

static bool take_signature(struct choice *choice, const struct prototype *prototype,
                           struct error *error) {
    choice->has_signature = true;
    return prototype &&
           signature_of(choice->subject->arena, prototype, &choice->replacement->signature, error);
}

/* ---- From a file ----------------------------------------------------------------------------- */

static bool check_same_function(const struct subject *subject, const struct signature *signature,
                                struct error *error) {
    const char *names[] = {signature->symbol, signature->name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct binary_symbols found = names[i] ? binary_functions_named(subject->binary, names[i])
                                               : (struct binary_symbols){0};
        for (size_t k = 0; k < found.count; k++) {
            if (found.items[k].address == subject->symbol->address) {
                return true;
            }
        }
    }
    return REFUSE(error, "it describes %s, not %s; give the file of that function", signature->name,
                  subject->name);
}

static void add_line(struct choice *choice, const char *line) {
    const char **lines = &choice->replacement->assumptions;
    *lines = arena_format(choice->subject->arena, "%s%s\n", *lines ? *lines : "", line);
}

static bool parse_binding(struct choice *choice, const char *text, struct error *error) {
    choice->binding = text ? binding_parse(text, strlen(text), error) : NULL;
    return choice->binding != NULL;
}

static bool read_description(struct choice *choice, const struct json *root, struct error *error) {
    struct description *description = &choice->description;
    if (!description_from_json(root, description, error)) {
        return false;
    }
    for (size_t i = 0; i < description->remark_count; i++) {
        const struct remark *remark = &description->remarks[i];
        if (remark_is_impurity(remark->kind)) {
            return REFUSE(error,
                          "%s %.200s, which a model would leave out; if that does not matter, "
                          "give a binding file in place of the description",
                          choice->subject->name, remark->text);
        }
    }
    if (description_verdict(description) == VERDICT_INCOMPLETE) {
        add_line(choice, arena_format(choice->subject->arena,
                                      "%s: assumed that what discovery could not follow reads and "
                                      "writes nothing more",
                                      choice->subject->name));
    }
    char *text = description_to_binding(description, &(struct bind_options){0}, error);
    bool is_read = parse_binding(choice, text, error);
    free(text);
    return is_read;
}

static bool read_document(struct choice *choice, const char *text, size_t size,
                          struct error *error) {
    cJSON *document = json_parse(text, size, error);
    const struct json root = {.value = document};
    const char *format = json_text_in(document, "format");
    bool is_description =
        format && span_is(span_trimmed(format, strlen(format)), DESCRIPTION_FORMAT);
    bool is_read = document && (is_description ? read_description(choice, &root, error)
                                               : parse_binding(choice, text, error));
    if (is_read && json_member(&root, SIGNATURE_KEY).value) {
        struct json at = json_member(&root, SIGNATURE_KEY);
        struct signature *signature = &choice->replacement->signature;
        choice->has_signature = true;
        is_read = signature_from_json(choice->subject->arena, &at, signature, error) &&
                  check_same_function(choice->subject, signature, error);
    }
    cJSON_Delete(document);
    return is_read;
}

static bool read_file(struct choice *choice, const char *path, struct error *error) {
    size_t size = 0;
    char *text = file_read(path, DESCRIPTION_MAX_JSON_BYTES, &size, error);
    bool is_read =
        text && (read_document(choice, text, size, error) || FAIL_WITHIN(error, "%s: ", path));
    free(text);
    return is_read && (choice->has_signature ||
                       take_signature(choice, find_prototype(choice->subject, error), error));
}

/* ---- From a prototype ------------------------------------------------------------------------ */

static bool use_edited(struct choice *choice, enum saved_state state, struct error *error) {
    const struct subject *subject = choice->subject;
    const char *path = saved_path(subject->arena, subject->request->folder);
    if (state == SAVED_OUTDATED) {
        return REFUSE(
            error,
            "%s was edited for another build or declaration of %s; move it away to get a new "
            "one, or insist on it with --binding",
            path, subject->name);
    }
    add_line(choice, arena_format(subject->arena, "%s: using the edited %s", subject->name, path));
    return read_file(choice, path, error);
}

static bool use_assumed(struct choice *choice, const struct assumption *assumption,
                        struct error *error) {
    const struct subject *subject = choice->subject;
    const struct replace_request *request = subject->request;
    struct arena *arena = subject->arena;
    struct error unsaved = {.text = "there is no folder"};
    const char *path =
        request->folder && save_assumed(arena, request->folder, assumption->binding, &unsaved)
            ? saved_path(arena, request->folder)
            : NULL;
    if (assumption->doubt) {
        return REFUSE(
            error, "the prototype of %s does not tell %s; %s", subject->name, assumption->doubt,
            path ? arena_format(arena,
                                "correct the draft %s, or if it is right give it with --binding",
                                path)
                 : "give a binding with --binding");
    }
    add_line(choice, arena_format(arena, "%s: assumed from %s\n%s  %s %s", subject->name,
                                  request->header ? request->header : "the debug information",
                                  assumption->lines, path ? "to change this, edit" : "not saved:",
                                  path ? path : unsaved.text));
    return parse_binding(choice, assumption->binding, error);
}

static bool assume(struct choice *choice, struct error *error) {
    const struct subject *subject = choice->subject;
    const struct replace_request *request = subject->request;
    const struct prototype *prototype = find_prototype(subject, error);
    if ((prototype || request->header) &&
        !(take_signature(choice, prototype, error) &&
          check_signature(subject, &choice->replacement->signature, error))) {
        return false;
    }
    struct assumption assumption = {0};
    bool is_assumed = prototype && assume_binding(subject, prototype, &assumption, error);
    enum saved_state state = request->folder
                                 ? saved_state(subject->arena, request->folder, assumption.binding)
                                 : SAVED_UNTOUCHED;
    if (state != SAVED_UNTOUCHED) {
        return use_edited(choice, state, error);
    }
    return is_assumed && use_assumed(choice, &assumption, error);
}

/* ---- Whatever its source --------------------------------------------------------------------- */

static bool check_callable(const struct binding *binding, const struct signature *signature,
                           struct error *error) {
    bool has_result = signature->result.size > 0;
    bool binds_result = false;
    for (size_t i = 0; i < binding->local_count; i++) {
        const phasm_node *local = binding->roots[i];
        bool is_result = has_result && strcmp(local->name, RESULT_NAME) == 0;
        const struct value *value =
            is_result ? &signature->result : signature_parameter(signature, local->name);
        if (!value) {
            return REFUSE(error,
                          "the binding has a local \"%s\", but %s has no such %s; name the locals "
                          "after the parameters, and the result \"" RESULT_NAME "\"",
                          local->name, signature->name,
                          strcmp(local->name, RESULT_NAME) == 0 ? "result" : "parameter");
        }
        if (is_result && local->directions != PHASM_OUT) {
            return REFUSE(error, "the result of %s can only be an output; make it \"out\"",
                          signature->name);
        }
        if (!value->is_pointer && node_reach(local) > value->size) {
            return REFUSE(error,
                          "the binding takes %zu bytes of \"%s\", which has %zu; correct its type",
                          node_reach(local), local->name, value->size);
        }
        binds_result = binds_result || is_result;
    }
    for (size_t i = 0; i < binding->node_count; i++) {
        enum optic optic = binding->nodes[i]->optic;
        if (optic == OPTIC_ACCESSOR || optic == OPTIC_ITERATE || optic == OPTIC_VIEW) {
            return REFUSE(error,
                          "the binding's \"%s\" node needs functions that only a linked program "
                          "has; use fields and arrays",
                          optic_names[optic]);
        }
    }
    if (has_result && signature->result.is_pointer) {
        return REFUSE(error, "%s " POINTER_RESULT_REFUSAL, signature->name);
    }
    return binds_result || !has_result ||
           REFUSE(error,
                  "%s returns a value that the binding leaves out, so a model's call would return "
                  "rubbish; add a local \"" RESULT_NAME "\"",
                  signature->name);
}

/* The surrogate is named as its folder is, whatever the file says. */
static bool print_binding(struct choice *choice, struct error *error) {
    const char *folder = choice->subject->request->folder;
    const char *slash = folder ? strrchr(folder, '/') : NULL;
    struct binding named = *choice->binding;
    if (folder) {
        const char *name = slash ? slash + 1 : folder;
        named.name = arena_copy(choice->subject->arena, name, strlen(name) + 1, 1);
    }
    char *text = binding_print(&named, PHASM_FORMAT_JSON);
    choice->replacement->binding = arena_string(choice->subject->arena, text);
    free(text);
    return choice->replacement->binding || FAIL_MEMORY(error);
}

bool choose_binding(const struct subject *subject, struct replacement *replacement,
                    struct error *error) {
    struct choice choice = {.subject = subject, .replacement = replacement};
    const char *path = subject->request->binding;
    bool is_chosen =
        (path ? read_file(&choice, path, error) : assume(&choice, error)) &&
        check_signature(subject, &replacement->signature, error) &&
        check_callable(choice.binding, &replacement->signature, error) &&
        locate_globals(subject, choice.binding, &choice.description, replacement, error) &&
        print_binding(&choice, error);
    binding_free(choice.binding);
    description_free(&choice.description);
    return is_chosen;
}
