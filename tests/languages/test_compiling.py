"""What the headers accept and reject under the compiler that COMPILER names.

Each misuse is a statement with `{right|wrong}` in it. All the right forms must compile without a
warning, and each wrong one must fail, even without -Werror, with the diagnostic beside it.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
STRICT = ["-pedantic-errors", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]

C_DATA = """
#include <phasm/phasm.h>
struct link { double weight; struct link *next; int *other; };
struct data { int count; double values[3]; double *pointer; struct link link; };
enum colour { RED, GREEN };
extern double global;
extern const double constant;
double *locate(struct data *);
double *locate_in_link(struct link *);
int get(const struct data *);
void set(struct data *, int);
void set_double(struct data *, double);
void to(const double *, float *);
void from(const float *, double *);
double *next(struct data *, double *);
double *next_by_index(struct data *, int);
#define DATA PHASM_LOCAL(b, struct data, "data")
#define IN(member) PHASM_FIELD(DATA, member)
#define LEAF(c) PHASM_PRIMITIVE(c, "x", PHASM_IN)
"""
SIGNATURE = "wrong signature"
MACRO_MISUSES = [
    ("LEAF(IN({count|colour}))", "no member named .colour"),
    ("LEAF(IN({count|link}))", "a leaf needs a number"),
    ("LEAF(IN({count|values}))", "a leaf needs a number"),
    ('LEAF(PHASM_LOCAL(b, const {enum colour|struct link}, "c"))', "a leaf needs a number"),
    ("LEAF(IN({count|pointer}))", "a leaf needs a number"),
    ("LEAF(PHASM_DEREF(IN({pointer|count})))", "unary .\\*|indirection requires pointer"),
    ("LEAF(PHASM_DEREF(IN({pointer|values})))", "enter an array with PHASM_EACH"),
    ("LEAF(PHASM_EACH(IN({values|pointer})))", "needs a declared array"),
    ("LEAF(PHASM_ELEMENT(IN({values|pointer}), 1))", "needs a declared array"),
    ('LEAF(PHASM_FIELD(PHASM_LIST(IN(link), {next|other}, 4, "n"), weight))', "the next link"),
    ("LEAF(PHASM_ARRAY({IN(count)|&get}, 2))", "not a cursor|to a function type"),
    ('LEAF(PHASM_GLOBAL(b, {double|float}, "g", &global))', "stated type|address_of|convert"),
    ('LEAF(PHASM_GLOBAL(b, {const |}double, "g", &constant))', "stated type|address_of|conver"),
    ("LEAF(PHASM_ACCESSOR(DATA, {locate|locate_in_link}))", SIGNATURE + "|locate_in_link|convert"),
    ("LEAF(PHASM_PROPERTY(DATA, get, {set|set_double}))", SIGNATURE),
    ("LEAF(PHASM_ISO(IN(values[0]), {float|int}, to, from))", SIGNATURE),
    ("LEAF(PHASM_ISO(IN(values[0]), float, to, {from|to}))", SIGNATURE),
    ('LEAF(PHASM_ITERATE(DATA, {next|next_by_index}, 4, "n"))', SIGNATURE),
]

CPP_DATA = """
#include <phasm/phasm.hpp>
#include <optional>
using phasm::IN;
using phasm::OUT;
struct Vec { double x; int *other; Vec *next; int size() const; void set(int); bool offer(int); };
struct Derived : Vec { double y; };
struct Sealed { explicit Sealed(int); double x; };
extern double global;
extern Derived derived;
extern phasm::Surrogate<Vec> model;
template <class T> auto on() { return phasm::SurrogateBuilder().local<T>("root"); }
template <class T> auto at(T *p) { return [p](size_t i) { return std::tuple(p + i); }; }
inline auto bound() { return model.bind_original_function([] {}); }
"""
STATED = "the stated type is not the type at this place"
DEFAULT = "only what has a default constructor"
CPP_MISUSES = [
    ('on<{double|Vec}>().primitive("x", IN)', "a leaf needs a number"),
    ('on<double>().primitive<{double|float}>("x", IN)', STATED),
    ("on<Vec>().array<{Vec|Derived}>(4)", STATED),
    ("on<Vec>().accessor<{double|int}>([](Vec *v) { return &v->x; })", STATED),
    ("on<Vec>().accessor([](Vec *v) { return {&|}v->x; })", "returns a pointer or a reference"),
    ('on<const Vec>().primitive("x", &Vec::x, {IN|OUT})', "written through const"),
    ('on<Vec>().property("n", &Vec::size).primitive("n", {IN|OUT})', "written through const"),
    ('on<Vec>().property("n", &Vec::size, &Vec::{set|offer})', "too late to refuse"),
    ('on<Vec>().property("n", [](const Vec &) { return {1|std::string()}; })', "plain data"),
    ('on<{Derived|Vec}>().field("y", &Derived::y)', "belongs to another class"),
    ('on<Vec>().list(&Vec::{next|other}, 4, "n")', "the next link"),
    ("on<{int *|int}>().deref()", "no matching (member )?function for call to .*deref"),
    ("on<{int[2]|int *}>().each()", "needs a declared array"),
    ("on<int[2]>().element<{1|2}>()", "shorter than that"),
    ('on<std::vector<{char|bool}>>().each(4, "n", IN)', "have no addresses"),
    ('on<std::vector<Sealed>>().each(4, "n", {IN|OUT})', DEFAULT),
    ('on<const std::vector<int>>().each(4, "n", {IN|OUT})', "written through const"),
    ('on<std::{optional|unique_ptr}<int>>().optional("has", OUT)', "cannot allocate"),
    ('on<std::variant<int, Sealed>>().variant("kind", {IN|OUT})', DEFAULT),
    ('on<std::variant<int>>().variant("kind", IN).alternative<{int|char}>()', "exactly once"),
    (
        'on<std::variant<int>>().variant("k", {OUT|IN}).alternative<0>().primitive("x", OUT)',
        "written through const",
    ),
    ("on<double>(){.end()|}.finish()", "no member named .finish"),
    (
        'phasm::SurrogateBuilder().global_primitive<{double|int}>("dist", &global, IN)',
        "global_primitive|cannot convert .double",
    ),
    ("bound().bind_all_callsite_vars(derived.next{|, &global}).call()", "one pointer for each"),
    ("bound().bind_all_callsite_vars({derived.next|&global}).call()", "its local's type"),
    ("bound().bind_all_callsite_vars({derived.next|&derived}).call()", "its local's type"),
    ("bound(){.bind_all_callsite_vars(nullptr)|}.call()", "needs bind_original_function and"),
    ("auto c = model.bind_original_function([] { {|return 1;} }); (void)c", "would be lost"),
    ("model.call_batch(2, [](size_t) { {|return 1;} }, at(derived.next))", "would be lost"),
    ("model.call_batch(2, [](size_t) {}, at({derived.next|&derived}))", "its local's type"),
]


def run(flags, source=""):
    command = [os.environ["COMPILER"], f"-I{ROOT}/include", f"-I{ROOT}/tests", *flags]
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, input=source, text=True, capture_output=True, env=environment)


def function(number, misuse, form):
    statement = re.sub(r"\{([^{}|]*)\|([^{}|]*)\}", rf"\{form}", misuse)
    return f"void use_{number}(phasm_builder *b) {{ (void)b; {statement}; }}\n"


class Checks:
    """What holds in both languages. `language` is the flags for its oldest typed form."""

    def assert_compiles(self, flags, source=""):
        result = run([*STRICT, *flags], source)
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_rejects(self, language, data, misuses):
        with tempfile.TemporaryDirectory() as folder:
            header = Path(folder, "data.h")
            header.write_text(data)
            self.assert_compiles([language[0] + "-header", language[1], header])
            flags = [*language, "-fsyntax-only", "-include", header, "-"]
            controls = [function(i, misuse, 1) for i, (misuse, _) in enumerate(misuses)]
            self.assert_compiles(flags, "".join(controls))
            for misuse, diagnostic in misuses:
                with self.subTest(misuse):
                    result = run(flags, function(0, misuse, 2))
                    self.assertRegex(result.stderr, f"error: .*({diagnostic})")
                    self.assertNotEqual(result.returncode, 0)

    def test_the_macros_reject_misuse(self):
        self.assert_rejects(self.language, C_DATA, MACRO_MISUSES)

    def test_every_macro_compiles_strictly(self):
        flags = [*self.language, "-D_GNU_SOURCE", "-fsyntax-only", HERE / "test_macros.c"]
        self.assert_compiles(flags)

    def test_nested_macros_expand_in_proportion_to_their_depth(self):
        def expanded(depth):
            cursor = "IN(link)"
            for _ in range(depth):
                cursor = f'PHASM_OPTIONAL(PHASM_DEREF(PHASM_FIELD({cursor}, next)), "p")'
            source = C_DATA + function(0, f"LEAF(PHASM_FIELD({cursor}, weight))", 1)
            self.assert_compiles([*self.language, "-fsyntax-only", "-"], source)
            return len(run([*self.language, "-E", "-P", "-"], source).stdout)

        shallow, middle, deep = expanded(1), expanded(10), expanded(19)
        self.assertLess(deep - middle, 1.1 * (middle - shallow))


class C(Checks, unittest.TestCase):
    language = ("-xc", "-std=c11")

    def test_the_plain_functions_are_c89(self):
        source = '#include <phasm/phasm.h>\nint main(void) { return !phasm_builder_new("f"); }\n'
        self.assert_compiles(["-xc", "-std=c89", "-fsyntax-only", "-"], source)


class Cpp(Checks, unittest.TestCase):
    language = ("-xc++", "-std=c++11")

    def test_the_cursor_and_the_call_reject_misuse(self):
        self.assert_rejects(("-xc++", "-std=c++17"), CPP_DATA, CPP_MISUSES)

    def test_the_header_compiles_under_each_standard(self):
        for flags, source in [
            ("-std=c++11", HERE / "test_cpp_optics.cpp"),
            ("-std=c++14 -fno-exceptions -fno-rtti", ROOT / "examples/paper/figure2.cpp"),
            ("-std=c++20 -D_GLIBCXX_DEBUG", HERE / "test_cpp_containers.cpp"),
        ]:
            with self.subTest(flags):
                includes = f"-I{ROOT}/examples"
                self.assert_compiles([*flags.split(), includes, "-fsyntax-only", source])


if __name__ == "__main__":
    unittest.main()
