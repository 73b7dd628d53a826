"""phasm discover finds the known answers of the corpus, and its wrappers replay exactly."""

import json
import tempfile
import unittest
from pathlib import Path

from answers import ANSWERS, CORPUS
from building import PHASM, Replay, each, meaning, run

MOST_UNREAL = 0.1
LISTS = ["inputs", "outputs", "constants", "scratch", "caches"]
# State in a function's own statics is understood, but no wrapper can name it.
WRAPPED = [
    name
    for name, answer in ANSWERS.items()
    if not answer["impure"] + answer["unknown"] and "::" not in "".join(answer.inputs)
]


def paths(description, key):
    return {entry["path"] for entry in description[key]}


def places(description):
    return {entry["path"]: entry for key in LISTS for entry in description[key]}


def kinds(description, key):
    return {remark["kind"] for remark in description[key]}


class Corpus(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.runs = dict(zip(ANSWERS, each(cls.discover, ANSWERS.values()), strict=True))
        cls.found = {name: json.loads(done.stdout) for name, done in cls.runs.items()}

    @classmethod
    def discover(cls, answer):
        files = [answer.file, CORPUS / "callees.c"]
        emit = ["--emit-c", f"{answer.name}.wrapper.c", "--emit-binding", f"{answer.name}.json"]
        done = run(cls.folder, PHASM, "discover", answer.name, *files, "--json", *emit, status=None)
        assert done.returncode in (0, 1) and done.stdout, f"{answer.name}: {done.stderr}"
        return done

    def check_each(self, found, expected):
        """Compares two functions of a description and its answer, over the whole corpus."""
        pairs = {n: (found(self.found[n], a), expected(a)) for n, a in ANSWERS.items()}
        wrong = [f"{n}: {one}, not {other}" for n, (one, other) in pairs.items() if one != other]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_no_input_or_output_is_missed(self):
        self.assertGreaterEqual(len(ANSWERS), 40)
        self.check_each(
            lambda d, a: (a.inputs - paths(d, "inputs")) | (a.outputs - paths(d, "outputs")),
            lambda a: set(),
        )

    def test_few_are_reported_that_are_not_real(self):
        reported, unreal = 0, []
        for name, answer in ANSWERS.items():
            for key, real in [("inputs", answer.inputs), ("outputs", answer.outputs)]:
                listed = paths(self.found[name], key) - set(answer["maybe"])
                reported += len(listed)
                unreal += [f"{name}: {path} in {key}" for path in sorted(listed - real)]
        print(f"\n{len(ANSWERS)} functions; of {reported} reported, not real: {unreal}")
        self.assertLessEqual(len(unreal), MOST_UNREAL * reported)

    def test_constants_scratch_and_caches_are_set_apart(self):
        self.check_each(
            lambda d, a: [paths(d, key) for key in ["constants", "scratch", "caches"]],
            lambda a: [set(a[key]) for key in ["constant", "scratch", "cache"]],
        )

    def test_shapes_come_from_types_and_loops(self):
        def shapes(description, answer):
            found = places(description)
            return {
                path: ",".join(map(str, found.get(path, {}).get("shape", [])))
                for path in answer.pairs("shape")
            }

        self.check_each(shapes, lambda a: a.pairs("shape"))

    def test_null_checks_and_tags_are_prisms(self):
        def prisms(description, _):
            steps = [(p, s) for p, entry in places(description).items() for s in entry["steps"]]
            optional = {p for p, s in steps if s.get("optional") and "{" not in p}
            return optional, {p: str(s.get("tag_value", 0)) for p, s in steps if "tag" in s}

        self.check_each(prisms, lambda a: (set(a["optional"]), a.pairs("case")))

    def test_impurities_are_reported_with_their_place(self):
        self.check_each(lambda d, a: kinds(d, "impurities"), lambda a: set(a["impure"]))
        for name, answer in ANSWERS.items():
            for remark in self.found[name]["impurities"]:
                with self.subTest(name):
                    chain = [link["function"] for link in remark["chain"]]
                    self.assertEqual(chain, answer["chain"] or [name])
                    line = (CORPUS / remark["file"]).read_text().splitlines()[remark["line"] - 1]
                    self.assertRegex(line, r"printf|rand|time|getenv|kept|pthread|exit")

    def test_what_is_not_understood_is_reported_and_nothing_else(self):
        def unknown(description, answer):
            found = kinds(description, "not_understood")
            return found & set(answer["unknown"]) if answer["unknown"] + answer["impure"] else found

        self.check_each(unknown, lambda a: set(a["unknown"]))

    def test_a_parse_error_and_unmodelled_cpp_stop_a_binding(self):
        virtual = "struct law { virtual double at(double) const; };\n"
        for file, source, expected in [
            ("a.c", "double f(double x) { real y = x; return x; }\n", {"parse_error"}),
            (
                "b.cpp",
                virtual + "double f(const law &l, double x) { return l.at(x); }\n",
                {"cpp", "function_pointer"},
            ),
        ]:
            (self.folder / file).write_text(source)
            words = ["f", file, "--json", "--emit-c", "f.c"]
            found = json.loads(run(self.folder, PHASM, "discover", *words, status=1).stdout)
            self.assertTrue(kinds(found, "not_understood") & expected, found["not_understood"])
            self.assertFalse((self.folder / "f.c").exists())

    def test_only_what_is_pure_and_understood_is_wrapped(self):
        self.check_each(
            lambda d, a: (self.runs[a.name].returncode, (self.folder / f"{a.name}.json").exists()),
            lambda a: (0, True) if a.name in WRAPPED else (1, False),
        )

    def test_each_wrapper_compiles_and_replays_its_captures(self):
        names = [name for name in WRAPPED if self.runs[name].returncode == 0]
        self.assertGreaterEqual(len(names), 40)
        replay = Replay(self.folder)
        replay.wrap({name: ANSWERS[name].file for name in names})
        for name in names:
            with self.subTest(name):
                printed, built = replay.capture(name)
                self.assertEqual(printed, replay.call("plain", name).stdout)
                self.assertEqual(replay.faults(name), [])
                emitted = json.loads((self.folder / f"{name}.json").read_text())
                self.assertEqual(meaning(built), meaning(emitted))


if __name__ == "__main__":
    unittest.main()
