"""A trace finds the right paths where addresses alone would mislead, and in Fortran and C++."""

import unittest

from tracing import BUILDS, TRACED, new_folder, run, trace_many

ROLES = {"in": "input", "out": "output", "both": "both", "constant": "constant"}

AWKWARD = {
    "looks_back": "in *before; in after[-1]; out return",
    "one_based": "in n; in v[1..] n; out return",
    "aliased": "in from[] 2; out to[] 2",
    "points_at_global": "in *p; in shared[3]; out return",
    "fills": "in n; in x; out out[] n",
    "fills_one": "in which; both out[] 5",
    "copies_much": "in n; in from[] n; out to[] n",
    "ragged": "in rows[][] 2 2; out return",
    "through_global_pointer": "in x; in workspace[2]; out workspace[] 2; out return",
    "shares_a_word": "in first_half; out second_half",
    "counts_in_thread": "in x; both tallies[1]",
    "copies_pointers": "in *pair->second; out return",
    "pointers_by_value": "in *pair.first; in *pair.second; out return",
    "large_by_value": "in large.values[3]; in *large.scale; out return",
    "wide_types": "in x; in *z; out *out; out return",
    "open_ended": "in flexible->count; in flexible->values[] flexible->count; out return",
    "stencil": "in node->left->value; in node->right->value; out return",
    "clears_list": "out node{right}->value ?",
    "three_apiece": "in n; in v[] 12; out return",
    "untyped": "out return",
    "reads_file": "in descriptor; out buffer[] 4; out return",
    "writes_stream": "in x",
    "leaps_out": "in x; out return",
    "is_interrupted": "in *x; out return",
    "rarely": "in x; in shared[3]; out return",
    "sets_last": "in n; both out[] n",
    "either_length": "in m; in n; in v[] 4; out return",
    "tests_null": "in x; in *flag; out return",
    "counts_links": "in *node{right} ?; out return",
    "through_constant_pointer": "in view[1]; out return",
}
REMARKS = {
    "fills_one": {"extent"},
    "three_apiece": {"extent"},
    "names_material": {"extent"},
    "untyped": {"memory"},
    "tree_sum": {"memory"},
    "frees_argument": {"allocation"},
    "same_length": {"extent"},
    "either_length": {"extent"},
    "same_increment": {"extent"},
    "up_to_end": {"extent"},
    "only_measures": {"cast"},
    "triangle": {"memory"},
    "loses_pointers": {"cast"},
    "casts_down": {"cast"},
    "reads_file": {"io", "extent"},  # descriptor 3 could be what sets its 4 bytes
    "writes_stream": {"io"},
    "leaps_out": {"exit"},
    "is_interrupted": {"system_call"},
}
FORTRAN = {
    "flux": "in *t; in /gas/gamma; in /gas/weights[] 3; both /tally/ncalls; out *q",
    "old_sum": "in *n; in x[] *n; out return",
    "axpy": "in *n; in *a; in x[] *n; both y[] *n",
    "physics::drag": "in *speed; in physics::density; out return",
    "physics::mean": "in v->data[] v->upper1; in v->stride1; in v->lower1; in v->upper1; out *m",
    "physics::last": "in physics::table.data[2]; in physics::table.offset; out return",
    "noisy": "in *x; out return",
    "talks": "in *x",
}
CPP = {
    "Body::energy": "in this->mass; in this->speed; in world::gravity; in height; out return",
    "total": "in values->_M_start[] 3; out return",
    "throws": "in x; out return",
    "uses_own_vector": "in x; out return",
}


def summary(traced):
    return {
        path: (entry["role"], *map(str, entry["shape"])) for path, entry in traced.places.items()
    }


def answer(text):
    clauses = [clause.split() for clause in text.split("; ")]
    return {path: (ROLES[role], *shape) for role, path, *shape in clauses}


def all_kinds(traced):
    return traced.kinds() | traced.kinds("impurities")


class Awkward(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.found = {}
        sources = [TRACED / "awkward.c", TRACED / "awkward_main.c"]
        for build in [*BUILDS, ("gcc", "-O3", "-static")]:
            folder = new_folder(cls)
            run(folder, *build, "-g", *sources, "-pthread", "-o", "program")
            cls.found[build] = trace_many(folder, {**AWKWARD, **REMARKS}, "./program")

    def test_paths_roles_and_shapes(self):
        for build, found in self.found.items():
            for name, text in AWKWARD.items():
                with self.subTest(name, build=build):
                    self.assertEqual(summary(found[name]), answer(text))

    def test_remarks(self):
        for build, found in self.found.items():
            kinds = {name: all_kinds(traced) for name, traced in found.items()}
            self.assertEqual({name: k for name, k in kinds.items() if k}, REMARKS, build)

    def test_value_ranges(self):
        for build, found in self.found.items():
            with self.subTest(build=build):
                self.assertEqual(found["fills"].span("out[]", "written"), (0.5, 3.5))
                self.assertEqual(found["fills"].span("n", "read"), (0, 4))
                self.assertEqual(found["one_based"].span("v[1..]", "read"), (2, 5))
                self.assertEqual(found["counts_in_thread"].span("tallies[1]", "read"), (0, 1.5))
                self.assertEqual(found["counts_in_thread"].span("tallies[1]", "written"), (1.5, 4))
                self.assertEqual(found["wide_types"].span("x", "read"), (0.5, 4.5))
                self.assertEqual(found["wide_types"].span("*z", "read"), (0, 7))
                self.assertEqual(found["wide_types"].span("*out", "written"), (1, 9))
                self.assertEqual(found["wide_types"].span("return", "written"), (7.5, 15.5))

    def test_a_thread_local_says_so(self):
        for found in self.found.values():
            self.assertTrue(found["counts_in_thread"].places["tallies[1]"]["root"]["thread_local"])

    def test_an_extent_that_no_path_can_say_is_explained(self):
        for found in self.found.values():
            (remark,) = found["three_apiece"].of_kind("extent")
            self.assertIn("3 * n - 1", remark["text"])

    def test_calls_that_leap_out_are_counted(self):
        for found in self.found.values():
            texts = [remark["text"] for remark in found["leaps_out"].of_kind("exit")]
            self.assertIn("did not return from 2 of 5 calls", texts)

    def test_exactly_the_lines_that_never_ran_are_listed(self):
        lines = (TRACED / "awkward.c").read_text().splitlines()
        never = {i + 1 for i, line in enumerate(lines) if "/* never */" in line}
        for build, found in self.found.items():
            self.assertEqual(found["rarely"].unreached(), never, build)


class Languages(unittest.TestCase):
    maxDiff = None

    def check(self, compiler, source, answers, remarks, spelled=str):
        for level in ["-O0", "-O2"]:
            folder = new_folder(type(self))
            run(folder, compiler, level, "-g", "-fno-inline", TRACED / source, "-o", "program")
            found = trace_many(folder, answers, "./program")
            for name, text in answers.items():
                with self.subTest(name, level=level):
                    places = {spelled(path): seen for path, seen in summary(found[name]).items()}
                    self.assertEqual(places, answer(text))
                    # The unwinder takes a lock when it first runs.
                    self.assertEqual(all_kinds(found[name]) - {"lock"}, remarks.get(name, set()))
        return found

    def test_fortran_with_common_blocks_and_modules(self):
        found = self.check(
            "gfortran", "legacy.f90", FORTRAN, {"noisy": {"random"}, "talks": {"io"}}
        )
        root = found["flux"].places["/gas/weights[]"]["root"]
        self.assertEqual(
            (root["kind"], root["symbol"], root["symbol_offset"]), ("common", "gas_", 16)
        )
        self.assertNotIn("declared", found["old_sum"].places["x[]"]["steps"][-1])
        section = found["physics::mean"].places["v->data[]"]["steps"][-1]
        self.assertEqual(section["stride_factor"], "v->stride1")

    def test_cpp_with_members_containers_and_exceptions(self):
        self.check(
            "g++",
            "classes.cpp",
            CPP,
            {"throws": {"exit"}, "total": {"extent"}},
            lambda p: p.replace("_M_impl.", ""),
        )


if __name__ == "__main__":
    unittest.main()
