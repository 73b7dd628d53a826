"""A trace of the corpus agrees with its known answers, for gcc and clang at -O0 and -O2."""

import os
import re
import unittest

from answers import ANSWERS, CORPUS, DRIVER, SOURCES
from tracing import BUILDS, PHASM, Traced, new_folder, run, trace_many

CALLS = 40
# Where a trace rightly sees more than the source alone shows, or less.
ALSO = {
    "calls_pointer": {"gravity": "input"},
    "calls_missing": {"gravity": "input"},
    "unused_parameter": {"ignored": "input"},
}
UNSETTLED = {"casts_integer": {"memory"}, "until_sentinel": {"extent"}, "tagged_union": {"cast"}}
NEVER_RUN = {"may_exit": {"exit"}}


def expected_roles(answer):
    """A trace cannot tell a cache from other state."""
    roles = {path: "both" if role == "cache" else role for path, role in answer.roles.items()}
    return {**roles, **ALSO.get(answer.name, {})}


def without_constants(roles):
    return {path: role for path, role in roles.items() if role not in ("constant", "scratch")}


class Corpus(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.found, cls.folders = {}, {}
        for build in BUILDS:
            folder = cls.folders[build] = new_folder(cls)
            run(folder, *build, "-g", "-w", *SOURCES, DRIVER, "-lm", "-o", "driver")
            cls.found[build] = trace_many(folder, ANSWERS, "./driver", "all", CALLS)

    def check(self, compare):
        wrong = [
            f"{name} {build}: {one}, not {other}"
            for build, found in self.found.items()
            for name, answer in ANSWERS.items()
            for one, other in [compare(found[name], answer, build[1] == "-O0")]
            if one != other
        ]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_every_path_has_its_role(self):
        def roles(traced, answer, is_plain):
            found = {p: role for p, role in traced.roles.items() if p not in answer["maybe"]}
            # An optimiser may fold a table into the code, or keep scratch in registers.
            view = dict if is_plain else without_constants
            return view(found), view(expected_roles(answer))

        self.assertGreaterEqual(len(ANSWERS), 40)
        self.check(roles)

    def test_every_call_is_counted(self):
        self.check(lambda traced, answer, _: (traced.work["calls"], CALLS))

    def test_shapes_and_lengths_are_found(self):
        def shapes(traced, answer, _):
            wanted = answer.pairs("shape")
            return {p: ",".join(map(str, traced.places[p]["shape"])) for p in wanted}, wanted

        self.check(shapes)

    def test_null_pointers_are_optional(self):
        def optional(traced, answer, _):
            steps = [(p, step) for p, entry in traced.places.items() for step in entry["steps"]]
            return {p for p, step in steps if step.get("optional")}, set(answer["optional"])

        self.check(optional)

    def test_impurities_that_ran_are_reported(self):
        self.check(
            lambda traced, answer, _: (
                traced.kinds("impurities"),
                set(answer["impure"]) - NEVER_RUN.get(answer.name, set()),
            )
        )

    def test_impurities_have_their_line_and_chain(self):
        def places(traced, answer, _):
            found = set()
            for remark in traced.json["impurities"]:
                with open(remark["file"]) as file:
                    line = file.readlines()[remark["line"] - 1]
                is_there = bool(re.search(r"printf|rand|time|getenv|malloc|pthread", line))
                found.add((is_there, *(link["function"] for link in remark["chain"])))
            return found, {(True, *(answer["chain"] or [answer.name]))} if found else set()

        self.check(places)

    def test_only_what_a_trace_cannot_settle_is_left_open(self):
        def kinds(traced, answer, is_plain):
            # clang may cut a static array into variables that it gives no type.
            excused = {"memory"} if answer["scratch"] and not is_plain else set()
            return traced.kinds() - excused, UNSETTLED.get(answer.name, set())

        self.check(kinds)

    def test_an_exit_that_never_ran_is_an_unreached_line(self):
        lines = ANSWERS["may_exit"].file.read_text().splitlines()
        number = next(i + 1 for i, line in enumerate(lines) if "exit(3)" in line)
        for build, found in self.found.items():
            self.assertIn(number, found["may_exit"].unreached(), build)

    def check_against_the_source(self):
        folder = new_folder(type(self))
        wrong = []
        for name, answer in ANSWERS.items():
            files = [answer.file, CORPUS / "callees.c"]
            text = run(folder, PHASM, "discover", name, *files, "--json").stdout
            (folder / "source.json").write_text(text)
            source = Traced(text)
            for build, traces in self.folders.items():
                words = ["--merge", "source.json", "--merge", traces / f"{name}.json", "--json"]
                merged = Traced(run(folder, PHASM, "discover", name, *words).stdout)
                wrong += [
                    (name, build, r["path"], r["text"]) for r in merged.of_kind("disagreement")
                ]
                wrong += [
                    (name, build, path, "not traced")
                    for path, place in merged.places.items()
                    if place["role"] in ("input", "output", "both")
                    and "trace" not in place["evidence"]
                    and path not in answer["maybe"]
                ]
                if source.kinds() & {"function_pointer", "missing_body"}:
                    self.assertEqual((merged.kinds(), merged.roles["gravity"]), (set(), "input"))
        self.assertEqual(wrong, [])

    if os.environ.get("WITH_SOURCE") == "1":
        test_source_and_trace_agree = check_against_the_source


if __name__ == "__main__":
    unittest.main()
