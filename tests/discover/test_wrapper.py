"""Wrappers of descriptions that the corpus does not give: wrong, partial, traced and hostile."""

import json
import unittest

from answers import ANSWERS, CORPUS
from building import LINK, STRICT, Replay, cc, run
from descriptions import SCALARS, DescriptionTest, deref, describe, elements, field, place, remark

HEADERS = [str(CORPUS / "corpus.h")]
CAPTURE = {"PHASM_CALL_MODE": "capture", "PHASM_STRICT": "1"}


def corner(name, offset):
    steps = [deref("struct cell"), field("pts", 8, "struct point[4]")]
    steps += [elements(4, "struct point", 16, declared=4), field(name, offset)]
    return place("input", "cell", *steps)


def cell_area(x_offset=0, **more):
    area = place("output", "cell", deref("struct cell"), field("area", 72))
    facts = {"result": "void", "parameters": {"cell": "struct cell *"}, "headers": HEADERS}
    return describe(
        [corner("x", x_offset), corner("y", 8), area], name="cell_area", **facts, **more
    )


class Replaying(DescriptionTest):
    def replay(self, *descriptions):
        names = [description["function"]["name"] for description in descriptions]
        for name, description in zip(names, descriptions, strict=True):
            self.deliver([description], "--emit-c", f"{name}.wrapper.c")
        replay = Replay(self.folder)
        replay.wrap({name: ANSWERS[name].file for name in names})
        for name in names:
            replay.capture(name)
        return [replay.faults(name) for name in names]

    def test_a_replay_notices_what_a_binding_lacks(self):
        mass = [place("input", "mass"), place("output", "return")]
        no_gravity = describe(mass, name="reads_global", parameters={"mass": "double"})
        no_angle = describe(
            [place("input", "x"), place("input", "y"), place("output", "radius", deref())],
            name="polar",
            result="void",
            parameters={"x": "double", "y": "double", "radius": "double *", "angle": "double *"},
        )
        self.assertEqual(
            self.replay(cell_area(), no_gravity, no_angle), [[], ["input"], ["output"]]
        )

    def test_a_trace_alone_needs_no_headers(self):
        def scaled(name, *storage):
            facts = {"name": name, "evidence": "trace", "parameters": {"x": "double"}}
            return describe([*SCALARS, *storage], **facts)

        descriptions = [
            cell_area(evidence="trace"),
            scaled("calls_missing", place("input", "gravity", kind="global")),
            scaled(
                "reads_thread_local",
                place("input", "thread_scale", kind="global", root={"thread_local": True}),
            ),
            scaled(
                "global_fields",
                place("input", "/settings/gain", kind="common", root={"symbol": "settings"}),
                place(
                    "output",
                    "/settings/last",
                    kind="common",
                    root={"symbol": "settings", "symbol_offset": 16},
                ),
            ),
        ]
        self.assertEqual(self.replay(*descriptions), [[]] * 4)
        self.assertNotIn("corpus.h", (self.folder / "cell_area.wrapper.c").read_text())


class Writing(DescriptionTest):
    def test_another_layout_or_prototype_does_not_compile(self):
        older = describe(SCALARS, name="scalars", parameters={"x": "double"}, headers=HEADERS)
        for cause, description in [("layout changed", cell_area(4)), ("conflicting types", older)]:
            self.deliver([description], "--emit-c", "w.c")
            self.assertIn(cause, cc(self.folder, "-fsyntax-only", "w.c", status=1).stderr)

    def test_a_static_function_is_wrapped_in_its_own_file(self):
        beside = {"declared": {"file": "f.c", "line": 1}}
        description = describe(
            [*SCALARS, place("input", "scale", kind="file_static", root=beside)],
            parameters={"x": "double"},
            static=True,
            defined={"file": "f.c", "line": 3},
        )
        self.deliver([description], "--emit-c", "w.c")
        self.assertIn("line 3 to f_original", (self.folder / "w.c").read_text())
        (self.folder / "f.c").write_text(
            "static double scale = 2;\nstatic double f(double x);\n"
            "static double f_original(double x) { return x * scale; }\n"
            'int main(void) { return f(1) + f(2) != 6; }\n#include "w.c"\n'
        )
        cc(self.folder, *STRICT, "f.c", *LINK)
        self.assertIn("f: 2 calls, 2 captured", run(self.folder, "./a.out", **CAPTURE).stderr)

    def test_what_could_be_silently_wrong_needs_partial(self):
        state = place("both", "f::count", kind="function_static")
        foreign = place("input", "g", kind="file_static", root={"declared": {"file": "g.c"}})
        for cause, description in [
            ("some random", describe(SCALARS, [remark("cast"), remark("random")])),
            ("some missing_body", describe(SCALARS, [remark("missing_body")])),
            ("--length", describe([*SCALARS, place("input", "v", deref(), elements(0))])),
            ("static in a function", describe([*SCALARS, state])),
            ("take `static` off", describe([*SCALARS, foreign], defined={"file": "f.c"})),
        ]:
            with self.subTest(cause):
                emit = ["--emit-c", "w.c", "--emit-binding", "b.json"]
                self.assertIn(cause, self.refusal([description], *emit))
                self.assertEqual([p.name for p in self.folder.iterdir()], ["0.json"])
                self.assertIn("--partial", self.deliver([description], *emit, "--partial").stderr)
                code = (self.folder / "w.c").read_text().replace("\n * ", " ")
                self.assertRegex(code, f"(?s)IS PARTIAL.*{cause}")
                cc(self.folder, *STRICT, "-fsyntax-only", "w.c")
                for name in emit[1::2]:
                    (self.folder / name).unlink()

    def test_a_cache_is_left_out_with_a_warning(self):
        description = describe([*SCALARS, place("cache", "f::last", kind="function_static")])
        self.assertIn("cache", self.deliver([description], "--json", "--emit-c", "w.c").stderr)
        self.assertIn("cache is not bound: f::last", (self.folder / "w.c").read_text())

    def test_what_c_cannot_wrap_is_refused(self):
        for cause, description in [
            ("variable arguments", describe(SCALARS, function={"variadic": True})),
            ("by value", describe(SCALARS, evidence="trace", parameters={"x": "double", "p": "P"})),
            ("must be C", describe(SCALARS, function={"language": "c++"}, static=True)),
            ("no output", describe(SCALARS[:1])),
            ("cannot spell", describe(SCALARS, function={"symbol": "f(void); int g"})),
            ("no #include", describe(SCALARS, headers=['a.h"\n#error'])),
        ]:
            self.assertIn(cause, self.refusal([description], "--emit-c", "w.c", "--partial"))

    def test_text_stays_text(self):
        hostile = '*/ #error "??/\\\n#error /* %s'
        description = describe(
            [*SCALARS, place("input", "v", deref(hostile), field(hostile[:12], 0, hostile))],
            [{**remark("cast"), "text": hostile, "file": hostile}],
            parameters={"x": "double", "v": f"{hostile} *", hostile: "int"},
            defined={"file": hostile},
        )
        self.deliver([description], "--emit-c", "it's $(here).c", "--partial")
        cc(self.folder, *STRICT, "-fsyntax-only", "it's $(here).c")
        self.assertIn("'it'\\''s $(here).c' -Wl", (self.folder / "it's $(here).c").read_text())

    def test_the_program_may_use_the_wrappers_own_names(self):
        names = ["result", "builder", "once", "f_surrogate"]
        description = describe(
            [place("output", "return"), *[place("input", name) for name in names]]
            + [place("input", name, kind="global") for name in ["builder_2", "f_binding"]],
            parameters=dict.fromkeys(names, "double"),
        )
        self.deliver([description], "--emit-c", "w.c")
        cc(self.folder, *STRICT, "-fsyntax-only", "w.c")

    def test_an_edited_wrapper_is_kept(self):
        wrapper = self.folder / "w.c"
        for _ in range(2):
            self.deliver([describe(SCALARS)], "--emit-c", "w.c")
        self.assertEqual(list(self.folder.glob("w.c.*")), [])
        fresh = wrapper.read_text()
        for number in [1, 2]:
            wrapper.write_text(f"{fresh}/* edit {number} */\n")
            self.deliver([describe(SCALARS)], "--emit-c", "w.c")
        self.assertEqual(wrapper.read_text(), fresh)
        self.assertIn("edit 1", (self.folder / "w.c.~1~").read_text())
        self.assertIn("edit 2", (self.folder / "w.c.~2~").read_text())

    def test_no_file_of_the_users_is_written_over(self):
        description = describe(SCALARS)
        (self.folder / "mine.c").write_text("int mine;\n")
        for option in ["--emit-c", "--emit-binding"]:
            self.assertIn("did not write it", self.refusal([description], option, "mine.c"))
            self.assertIn("is read", self.refusal([description], option, "./0.json", status=2))
        self.assertIn(
            "each", self.refusal([description], "--emit-c=a", "--emit-binding=a", status=2)
        )
        self.assertEqual((self.folder / "mine.c").read_text(), "int mine;\n")
        self.assertEqual(json.loads((self.folder / "0.json").read_text()), description)


if __name__ == "__main__":
    unittest.main()
