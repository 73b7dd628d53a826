"""Descriptions are read, printed, merged and given lengths."""

import itertools
import json
import unittest

from descriptions import SCALARS, DescriptionTest, deref, describe, elements, field, place, remark

WORK = dict.fromkeys(["float_flops", "instructions", "bytes_read", "bytes_written"], 0)


def traced(places, remarks=(), calls=10, flops=0):
    work = {**WORK, "calls": calls, "double_flops": flops, "distinct_bytes": 0}
    return describe(places, remarks, evidence="trace", work=work)


def array(role, count, **more):
    return place(role, "v", deref(), elements(count, **more))


def roles(description):
    entries = [
        e for k in ["inputs", "outputs", "constants", "scratch", "caches"] for e in description[k]
    ]
    return {entry["path"]: (entry["role"], *entry["shape"]) for entry in entries}


def unknown(description):
    return [entry["kind"] for entry in description["not_understood"]]


OPEN = describe([*SCALARS, array("input", 0)], [remark("extent", path="v[]")])
RICH = describe(
    [
        *SCALARS,
        place("input", "n", type="int32", used={"file": "f.c", "line": 3}),
        array("both", 0, length="n"),
        place("cache", "f::last", kind="function_static"),
        place("constant", "table", elements(4, declared=4), kind="file_static"),
    ],
    [remark("io", chain=["f", "report"]), remark("assembly", 7, last_line=9)],
    defined={"file": "f.c", "line": 2},
)


class Files(DescriptionTest):
    def test_the_table_has_shapes_sizes_remarks_and_a_verdict(self):
        printed = self.deliver([RICH]).stdout
        for line in [
            r"f at f.c:2, from its source",
            r"  input +n +int32 +\(\) +4 +f.c:3",
            r"  both +v\[\] +double +\(n <= 32\) +256",
            r"  constant +table\[\] +double +\(4\) +32 +static",
            r"  io +f.c:5 +some io\n +f.c:5 +report is called by f",
            r"  assembly +f.c:7-9 +some assembly",
            r"Verdict: impure, with 34 numbers in and 33 numbers out.*",
            r"What seems a cache is not bound: f::last.*",
        ]:
            self.assertRegex(printed, f"(?m)^{line}$")

    def test_each_verdict(self):
        for verdict, description in [
            ("candidate", describe(SCALARS)),
            ("empty", describe(SCALARS[:1])),
            ("incomplete", OPEN),
            ("impure", RICH),
        ]:
            self.assertEqual(self.merged([description])["verdict"], verdict)

    def test_json_reads_back_as_itself(self):
        ranged = place("input", "x", read={"low": -0.1, "high": 1e300})
        for description in [RICH, traced([ranged, array("output", 3, observed=True)], flops=2.5)]:
            first = self.merged([description])
            self.assertEqual(self.merged([first]), first)
            for key in ["inputs", "outputs", "impurities", "not_understood"]:
                self.assertEqual(len(first[key]), len(description[key]))
        self.assertEqual(first["inputs"][0]["read"], ranged["read"])

    def test_a_file_saved_on_windows_reads_the_same(self):
        saved = b"\xef\xbb\xbf" + json.dumps(RICH, indent=1).replace("\n", "\r\n").encode()
        self.assertEqual(self.merged([saved]), self.merged([RICH]))

    def test_a_bad_file_is_refused_with_the_cause(self):
        for cause, description in [
            ("0.json", b""),
            ("0.json", json.dumps(RICH).encode()[:-30]),
            ("phasm-description", {**RICH, "format": "phasm-binding"}),
            ("version", {**RICH, "version": 2}),
            ("input", {**RICH, "input": []}),
            ("evidence", {**RICH, "evidence": []}),
            ("role", {**RICH, "outputs": RICH["inputs"]}),
            ("outputs", {**RICH, "outputs": RICH["outputs"][:1]}),
            ("no parameter y", describe([place("input", "y")])),
            ("no name", describe([place("input", "v", {"step": "field"})])),
            ("count", describe([array("input", -1)])),
            ("steps", describe([place("input", "v", *[deref()] * 300)])),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal([description]))

    def test_names_cannot_steer_a_terminal(self):
        hostile = describe([*SCALARS, place("input", "a\x1b[2J\tb\n", kind="global")])
        self.assertRegex(self.deliver([hostile]).stdout, r"input +a\?\[2J\?b\? +double")


class Merging(DescriptionTest):
    def both_ways(self, *descriptions):
        results = [self.merged(order) for order in itertools.permutations(descriptions)]
        for result in results:
            self.assertEqual(roles(result), roles(results[0]))
            self.assertEqual(sorted(unknown(result)), sorted(unknown(results[0])))
        return results[0]

    def test_a_trace_gives_an_array_its_length_and_says_so(self):
        trace = traced([*SCALARS, array("input", 7, observed=True)])
        merged = self.both_ways(OPEN, trace)
        self.assertEqual((roles(merged)["v[]"], merged["verdict"]), (("input", 7), "candidate"))
        self.assertIn("v[] is taken to have 7 elements", self.deliver([OPEN, trace]).stdout)

    def test_a_length_that_varies_in_or_between_traces_is_not_settled(self):
        traces = [traced([*SCALARS, array("input", n, observed=True)]) for n in (7, 9)]
        merged = self.both_ways(OPEN, *traces)
        self.assertEqual((roles(merged)["v[]"], unknown(merged)), (("input", 9), ["extent"]))
        varied = traced([array("input", 7, observed=True)], [remark("extent", 6, path="v[]")])
        self.assertEqual(unknown(self.both_ways(OPEN, varied)), ["extent"])
        self.assertEqual(unknown(self.merged([OPEN, varied], "--length", "v=n")), [])
        self.assertEqual(unknown(self.both_ways(describe([array("input", 8)]), varied)), [])

    def test_a_length_reaches_over_every_part_that_a_trace_met(self):
        parts = [
            array(role, 1, first=at, observed=True) for role, at in [("input", 0), ("both", 5)]
        ]
        source = describe([*SCALARS, array("both", 0)], [remark("extent", path="v[]")])
        self.assertEqual(roles(self.both_ways(source, traced(parts))).get("v[]"), ("both", 6))

    def test_a_length_in_the_source_settles_a_trace_that_stays_within_it(self):
        n = place("input", "n", type="int32", read={"low": 7, "high": 7})
        source = describe([*SCALARS, n, array("input", 0, length="n")], [remark("missing_body")])
        for count, left in [(7, []), (21, ["extent"])]:
            trace = traced(
                [n, array("input", count, observed=True)], [remark("extent", path="v[]")]
            )
            self.assertEqual(unknown(self.both_ways(source, trace)), left)

    def test_a_length_is_never_lost_unreported(self):
        n = place("input", "n", type="int32", read={"low": 1, "high": 7})
        varied = traced([*SCALARS, n, array("input", 7, length="n", observed=True)])
        for first in [
            traced([n, place("input", "v", deref())]),
            traced([n, array("input", 7, observed=True)]),
        ]:
            self.assertEqual(unknown(self.merged([first, varied])), ["extent"])
            given = self.merged([first, varied], "--length", "v=n")
            self.assertEqual((roles(given)["v[]"], unknown(given)), (("input", "n"), []))
        source = describe([n, array("input", 0, length="n", first=1)], [remark("missing_body")])
        self.assertEqual(unknown(self.both_ways(source, varied)), ["extent"])

    def test_a_trace_settles_only_the_lines_that_it_ran(self):
        source = describe(
            SCALARS, [remark("missing_body"), remark("cast", 9), remark("parse_error")]
        )
        hidden = place("input", "gravity", kind="global")
        trace = traced([*SCALARS, hidden], [remark("unreached", 8, last_line=10)])
        merged = self.both_ways(source, trace)
        self.assertEqual(unknown(merged), ["cast", "parse_error", "unreached"])
        self.assertEqual(
            [e["evidence"] for e in merged["inputs"]], [["source", "trace"], ["trace"]]
        )

    def test_the_source_settles_the_lines_that_no_trace_ran(self):
        source = describe([*SCALARS, place("both", "v", deref())])
        trace = traced([*SCALARS, place("output", "v", deref())], [remark("unreached")])
        merged = self.both_ways(source, trace)
        self.assertEqual((roles(merged)["*v"], unknown(merged)), (("both",), []))

    def test_the_source_tells_which_member_of_a_union_was_meant(self):
        members = [place("input", "v", deref(), field(name, 0, in_union=True)) for name in "ab"]
        merged = self.both_ways(describe(members[:1]), traced(members, [remark("cast")]))
        self.assertEqual((roles(merged), unknown(merged)), ({"v->a": ("input",)}, []))

    def test_the_source_tells_which_bit_field_of_a_byte_was_written(self):
        def bits(role, name, at):
            step = field(name, 0, "int", bit_offset=at, bit_width=4)
            return place(role, "v", deref(), step, type="int32")

        source = describe([bits("input", "a", 0), bits("output", "b", 4)])
        merged = self.both_ways(source, traced([bits("both", "a", 0), bits("both", "b", 4)]))
        self.assertEqual((roles(merged), unknown(merged)), (roles(self.merged([source])), []))

    def test_a_trace_may_cut_places_differently(self):
        link = {"step": "list", "name": "next", "offset": 8}
        pieces = [array("input", 1), array("output", 2, first=1), array("both", 2, first=3)]
        for whole, parts in [
            ([array("both", 5)], pieces),
            ([array("input", 5)], [place("input", "v", deref())]),
            ([array("input", 2), array("input", 3, first=2)], [array("input", 5)]),
            ([array("input", 0, length="n", stride=16)], [array("input", 1, first=6)]),
            (
                [place("input", "v", deref(), link, field("a", 0))],
                [place("input", "v", deref(), field("next", 8), deref(), field("a", 0))],
            ),
        ]:
            source = describe([*SCALARS, place("input", "n", type="int32"), *whole])
            merged = self.both_ways(source, traced(parts))
            self.assertEqual((roles(merged), unknown(merged)), (roles(self.merged([source])), []))

    def test_disagreement_is_shown_and_both_are_covered(self):
        for known, seen, path, expected in [
            ([array("input", 3)], array("output", 3), "v[]", ("both", 3)),
            ([array("output", 3)], array("input", 3), "v[]", ("both", 3)),
            ([array("output", 3)], array("output", 5), "v[]", ("both", 5)),
            ([place("input", "v", deref())], array("input", 2), "v[]", ("input", 2)),
            ([], place("input", "g", kind="global"), "g", ("input",)),
        ]:
            merged = self.both_ways(describe(SCALARS + known), traced([*SCALARS, seen]))
            self.assertEqual((roles(merged)[path], unknown(merged)), (expected, ["disagreement"]))

    def test_traces_add_up(self):
        def trace(low, role, line, **work):
            ranged = place("input", "x", read={"low": low, "high": low + 1})
            lines = [remark("unreached", 3), remark("unreached", line)]
            return traced([ranged, place(role, "v", deref())], lines, **work)

        merged = self.both_ways(trace(0, "input", 6, flops=4), trace(5, "output", 8, calls=30))
        self.assertEqual(merged["inputs"][0]["read"], {"low": 0, "high": 6})
        self.assertEqual((merged["work"]["calls"], merged["work"]["double_flops"]), (40, 1))
        self.assertEqual(roles(merged)["*v"], ("both",))
        self.assertEqual([entry["line"] for entry in merged["not_understood"]], [3])

    def test_an_output_that_only_one_trace_has_may_stay_as_it_was(self):
        merged = self.both_ways(traced(SCALARS), traced([*SCALARS, place("output", "v", deref())]))
        self.assertEqual(roles(merged)["*v"], ("both",))
        self.assertEqual(roles(merged)["return"], ("output",))

    def test_another_function_is_refused(self):
        self.assertIn("describes g, not f", self.refusal([OPEN, describe(SCALARS, name="g")]))
        older = describe(SCALARS, parameters={"x": "double"})
        self.assertIn("other parameters", self.refusal([OPEN, older]))


class Lengths(DescriptionTest):
    def test_a_length_is_a_number_or_an_input(self):
        for given, shape in [("v=12", 12), ("v[] = 3", 3), ("v=n", "n")]:
            merged = self.merged([OPEN], "--length", given)
            self.assertEqual((roles(merged)["v[]"], unknown(merged)), (("input", shape), []))
        self.assertEqual(roles(merged)["n"], ("input",))

    def test_each_axis_needs_its_length(self):
        axis = [deref(), elements(3, observed=True)]
        rows = traced(
            [*SCALARS, place("input", "v", *axis, *axis)], [remark("extent", path="v[][]")]
        )
        self.assertEqual(unknown(self.merged([rows], "--length=v=n")), ["extent"])
        self.assertEqual(unknown(self.merged([rows], "--length=v=n", "--length=v[][]=3")), [])

    def test_the_maximum_is_the_room_in_the_binding(self):
        self.deliver([OPEN], "--length=v=n", "--max-length=5", "--emit-binding=b.json")
        roots = json.loads((self.folder / "b.json").read_text())["callsite"]
        self.assertEqual([roots[1]["children"][0][key] for key in ["count", "length"]], [5, "n"])

    def test_a_wrong_length_is_refused(self):
        observed = traced([*SCALARS, array("input", 7, observed=True)])
        for cause, description, given, status in [
            ("PATH=N", OPEN, "v", 2),
            ("no array", OPEN, "w=3", 1),
            ("no array", describe([array("input", 3)]), "v=4", 1),
            ("from 1 to", OPEN, "v=0", 1),
            ("from 1 to", OPEN, "v=99999999999999999999", 1),
            ("integer input", OPEN, "v=x", 1),
            ("integer input", OPEN, "v=", 1),
            ("at least 7", observed, "v=6", 1),
        ]:
            self.assertIn(cause, self.refusal([description], "--length", given, status=status))


if __name__ == "__main__":
    unittest.main()
