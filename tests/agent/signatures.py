"""Writes a C program with a function for each of many signatures.

Output j of each is j + `offset`, plus the sum of input i times i + 1. With an offset of 1 that is
what the model of stand_in.c answers.
"""

import random

TURNS = 7
STRUCTS = {
    "two_floats": ["float", "float"],
    "three_floats": ["float", "float", "float"],
    "two_doubles": ["double", "double"],
    "two_longs": ["long", "long"],
    "three_ints": ["int", "int", "int"],
    "int_float": ["int", "float"],
    "long_double": ["long", "double"],
    "double_short": ["double", "short"],
    "one_extended": ["long double"],
    "large": ["double", "int", "double", "float", "long"],
    "packed": ["short", "double"],
    "aligned": ["double", "double", "double"],
}
ATTRIBUTES = {"packed": "__attribute__((packed))", "aligned": "__attribute__((aligned(32)))"}
# The ways into each type's numbers, where @ is the value.
TYPES = {
    **{name: ["@"] for name in ["short", "int", "long", "float", "double", "long double"]},
    **{f"_Complex {t}": ["__real__ @", "__imag__ @"] for t in ["float", "double", "long double"]},
    **{f"struct {s}": [f"@.m{i}" for i in range(len(STRUCTS[s]))] for s in STRUCTS},
    "four_floats": [f"@[{i}]" for i in range(4)],
}
ONLY_SMALL = {"signed char": ["@"]}
ONLY_WITH_AVX = {"four_doubles": [f"@[{i}]" for i in range(4)]}
WAYS = {**TYPES, **ONLY_SMALL, **ONLY_WITH_AVX}


def listed(has_avx):
    """Each is a result and parameters. A parameter that ends in * is const unless it is "out"."""
    cases = [(kind, [kind, "int"]) for kind in TYPES]
    cases += [
        ("signed char", ["signed char", "signed char"]),
        ("long", ["long"] * 9),
        ("double", ["double"] * 11),
        ("float", ["int", "double"] * 10),
        # A struct that the last register cannot hold goes on the stack, and leaves it to the next.
        ("int", ["long"] * 5 + ["struct two_longs", "long"]),
        ("double", ["double"] * 7 + ["struct two_doubles", "double"]),
        ("struct large", ["long"] * 6 + ["long double", "int", "struct aligned"]),
        ("void", ["double *", "struct large *", "out double *", "out struct double_short *"]),
        ("int", ["long"] * 6 + ["float *", "out double *"]),
    ]
    chance = random.Random(1)
    kinds = list(TYPES)
    cases += [(chance.choice(kinds), chance.choices(kinds, k=4 + n)) for n in range(10)]
    if has_avx:
        cases += [("four_doubles", ["four_doubles", "float"] * 5)]
    return {f"f{number}": case for number, case in enumerate(cases)}


def target(kind):
    return kind.removeprefix("out ").removesuffix(" *")


def places(kind, name):
    return [way.replace("@", name) for way in WAYS.get(target(kind), [])]


def sides(result, parameters, inside):
    """The places of the inputs and the outputs, as the function or its caller names them."""
    found = [[], []]
    for i, kind in enumerate(parameters):
        name = f"(*p{i})" if inside and kind.endswith("*") else f"p{i}"
        found[kind.startswith("out ")] += places(kind, name)
    return found[0], found[1] + places(result, "r")


def value(turn, index):
    return (turn + 3 * index) % TURNS - 3


def expected_rows(result, parameters):
    inputs, outputs = sides(result, parameters, False)
    for turn in range(TURNS):
        given = [value(turn, i) for i in range(len(inputs))]
        total = sum((i + 1) * number for i, number in enumerate(given))
        yield given + [total + j for j in range(len(outputs))]


def declared(kind):
    return (
        kind.removeprefix("out ") if kind.startswith("out ") or "*" not in kind else f"const {kind}"
    )


def definition(name, result, parameters):
    inputs, outputs = sides(result, parameters, True)
    listing = [f"{declared(kind)} p{i}" for i, kind in enumerate(parameters)]
    total = " + ".join(f"{i + 1} * (double){place}" for i, place in enumerate(inputs))
    lines = [f"APART {result} {name}({', '.join(listing)}) {{", f"double sum = {total};"]
    lines += [] if result == "void" else [f"{result} r = {{0}};"]
    lines += [f"{place} = sum + {j} + offset;" for j, place in enumerate(outputs)]
    return [*lines, "}" if result == "void" else "return r; }"]


def caller(name, result, parameters):
    """Keeps many values alive across the call, which gcc may leave in any register."""
    inputs, outputs = sides(result, parameters, False)
    words = [f"{'&' if '*' in kind else ''}p{i}" for i, kind in enumerate(parameters)]
    lines = [f"APART void call_{name}(void) {{ KEEP; for (int turn = 0; turn < turns; turn++) {{"]
    lines += [f"{target(kind)} p{i} = {{0}};" for i, kind in enumerate(parameters)]
    lines += [f"{place} = (turn + {3 * i}) % {TURNS} - 3;" for i, place in enumerate(inputs)]
    lines += [f"{'' if result == 'void' else f'{result} r = '}{name}({', '.join(words)});"]
    lines += [f"USE((double){place});" for place in outputs]
    return [*lines, f'}} SHOW("{name}"); }}']


HEAD = r"""
#include <stdio.h>
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noinline, noclone, no_icf))
#endif
typedef float four_floats __attribute__((vector_size(16)));
typedef double four_doubles __attribute__((vector_size(32)));
int offset, turns;
#define KEEP double a = 1, b = 2; long m = 3, n = 4; four_doubles wide = {1, 2, 3, 4}
#define USE(x) \
    (a = a / 3 + (x), b += a, m = m * 5 % 1009 + (long)(x), n += m, wide = wide * 0.5 + b)
#define SHOW(name) \
    printf("%s %a %a %ld %ld %a %a\n", name, a, b, m, n, wide[0] + wide[1], wide[2] + wide[3])
"""


def program(cases):
    lines = [HEAD]
    for name, members in STRUCTS.items():
        fields = " ".join(f"{kind} m{i};" for i, kind in enumerate(members))
        lines.append(f"struct {ATTRIBUTES.get(name, '')} {name} {{ {fields} }};")
    for name, case in cases.items():
        lines += definition(name, *case) + caller(name, *case)
    lines.append(f"int main(int count, char **words) {{ offset = count - 1; turns = {TURNS};")
    return "\n".join([*lines, *(f"call_{name}();" for name in cases), "}\n"])
