"""An exported model in Python, and a call on the device, give what single calls in C give."""

import json
import math

import library
import torch
from library import Program
from surrogates import DEVICE, Surrogate, TorchTest, main, uniform, variable, within
from torch import Tensor, nn

ROWS = 3000
SMALL = ["--layers", 2, "--width", 24]
# Each would break out of TorchScript source that quoted it carelessly.
ODD_NAMES = ["x'); self.boom(1) #", 'ü" + {0} %s \\']


def iso(kind, **keys):
    return {"iso": kind, **keys}


def choice(rows, *values):
    return torch.tensor(values, dtype=torch.float64)[torch.randint(len(values), (rows, 1))]


class Isos:
    """Every iso on either side, in every kind of type."""

    laws = ()
    variables = (
        variable(ODD_NAMES[0], "in", bounds={"low": 2451544, "high": 2451546}),
        variable("pressure", "in", "log", iso("affine", scale=2, offset=-1), type="float"),
        variable("flux", "in", iso("signed_log", threshold=0.1)),
        variable(
            "heading",
            "inout",
            iso("change", **{"from": "heading"}),
            iso("angle", period=360),
            **within(30),
        ),
        variable("phase", "in", "category", type="int32"),
        variable("field", "in", type="complex_double"),
        variable("level", "in", iso("type", type="float")),
        variable("amount", "inout", "log", iso("change", **{"from": "amount"}), **within(0, 0.3)),
        variable(
            ODD_NAMES[1],
            "out",
            iso("affine", scale=3, offset=1),
            bounds={"low": -0.5},
            **within(0.3),
        ),
        variable("rate", "out", iso("signed_log", threshold=0.5), type="float", **within(1, 0.3)),
        variable("steps", "out", type="int32", **within(1)),
        variable("rounded", "out", iso("type", type="int32"), **within(1)),
        variable("kind", "out", "category", type="uint8"),
        variable("wave", "out", type="complex_double", **within(0.3)),
        variable("status", "out", type="int32", success=7),
    )

    @staticmethod
    def rows(count, reach=1.0):
        u = uniform(count, 7, -reach, reach).split(1, 1)
        phase, level = choice(count, -3, 4, 9), choice(count, 0.25, 0.5, 1)
        pressure, amount = (3 * u[1]).exp().float().double(), (4 * u[6]).exp()
        inputs = [
            2451545 + u[0],
            pressure,
            (4 * u[2]).sinh(),
            200 * u[3],
            phase,
            u[4],
            u[5],
            level,
            amount,
        ]
        outputs = [
            200 * u[3] + 40 * u[0],
            amount * (u[1] / 2).exp(),
            u[0].clamp(min=-0.5),
            (2 * u[2]).sinh(),
        ]
        outputs += [
            (3 * u[4]).round(),
            (2 * u[5]).round(),
            phase + 3,
            u[4] * level,
            u[5],
            7 + 0 * level,
        ]
        return torch.cat(inputs, 1), torch.cat(outputs, 1)


class Laws:
    """Two laws over an array with a length, a bound that the projection meets, and a union."""

    laws = (
        {"name": "mass", "terms": [{"variable": "y"}]},
        {
            "name": "charge",
            "total": 1,
            "terms": [{"variable": "q", "weights": [1, -2]}, {"variable": "r"}],
        },
    )
    variables = (
        variable("n", "in", type="int32"),
        variable("tag", "in", type="int32"),
        variable("y", "inout", count=3, length="n", bounds={"low": 0}, **within(0.2)),
        variable("extra", "in", case=("tag", 1)),
        variable("q", "out", count=2, **within(0.3)),
        variable("r", "out", type="float", **within(0.3)),
        variable("spare", "out", case=("tag", 1), **within(0.3)),
    )

    @staticmethod
    def rows(count, reach=1.0):
        n, tag, extra = choice(count, 2, 3), choice(count, 0, 1), uniform(count, 1, -reach, reach)
        y = uniform(count, 3, 0, reach) * (torch.arange(3) < n)
        moved = torch.minimum(y[:, :1], y[:, 1:2] + 0.3)
        q = torch.cat([y[:, :1] + extra * tag, y[:, 1:2]], 1)
        outputs = [
            y[:, :1] - moved,
            y[:, 1:2] + moved,
            y[:, 2:],
            q,
            1 - q[:, :1] + 2 * q[:, 1:],
            extra,
        ]
        return torch.cat([n, tag, y, extra], 1), torch.cat(outputs, 1)


class Doubtful(nn.Module):
    """It takes a tensor for each input and gives a dict, and doubts its answers for large x."""

    def forward(self, t: Tensor, x: Tensor) -> dict[str, Tensor]:
        y = x.sum(1) + t
        doubt = torch.stack([x[:, 0].abs() * 0.02, x[:, 1].abs() * 0.1], 1)
        return {"z": t * 4, "uncertainty": doubt, "y": y + 0.02 * x[:, 0] ** 9}


class Own:
    laws = ()
    variables = (
        variable("x", "in", count=2),
        variable("t", "in", "log"),
        variable("y", "out", "log", **within(0, 0.01)),
        variable("z", "out", iso("affine", scale=2, offset=0), **within(0.1)),
    )

    @staticmethod
    def rows(count, reach=1.0):
        u = uniform(count, 3, -reach, reach)
        inputs = torch.cat([u[:, :2], u[:, 2:].exp()], 1)
        return inputs, torch.stack([u.sum(1).exp(), 2 * u[:, 2]], 1)


class Exporting(TorchTest):
    def captured(self, kind):
        return Surrogate(self.home, kind.variables, kind.laws).capture(*kind.rows(ROWS))

    def assert_same(self, outputs, reasons, expected, margin=1e-4):
        """Rounding may tip a few rows over a threshold or to the next whole number."""
        answers, _, expected_reasons = expected
        answered = expected_reasons == 0
        spread = answers[answered].std(0)
        close = ((outputs - answers).abs() <= margin * (spread + answers.abs())).all(1)
        agree = (reasons == expected_reasons) & (close | ~answered)
        self.assertGreater(answered.double().mean(), 0.1)
        self.assertLessEqual((~agree).sum(), 2, (reasons[~agree], expected_reasons[~agree]))

    def check(self, surrogate, inputs, *reasons_met):
        """Returns the exported module, and its outputs for the rows that it answers."""
        with Program(surrogate) as on_cpu:
            expected = answers, scores, reasons = on_cpu.call(inputs)
        self.assertLessEqual(set(reasons_met), set(reasons.tolist()))
        module, self.extra_files = surrogate.export()
        outputs, own_scores, own_reasons = module.answer(inputs)
        self.assert_same(outputs, own_reasons, expected)
        self.assertTrue(torch.allclose(module(inputs), outputs, 0, 0, equal_nan=True))
        self.assertTrue(torch.equal(module.score(inputs) <= 1, own_reasons == 0))
        scored = (reasons == 0) & (own_reasons == 0)
        self.assertTrue(torch.allclose(own_scores[scored], scores[scored], 0.02, 1e-3))

        with Program(surrogate, DEVICE) as on_device:
            self.assert_same(*on_device.call(inputs)[::2], expected)
            before = on_device.counts()
            found, found_reasons = on_device.call_on_device(inputs, answers.size(1))
            counted = [
                after - first for after, first in zip(on_device.counts(), before, strict=True)
            ]
        self.assert_same(found, found_reasons, expected)
        self.assertTrue((found[found_reasons != 0] == library.UNTOUCHED).all())
        self.assertEqual(counted, [(found_reasons == r).sum() for r in library.FALLBACKS])
        return module, outputs[own_reasons == 0], inputs[own_reasons == 0]

    def test_every_iso_and_check(self):
        surrogate = self.captured(Isos)
        surrogate.train(*SMALL, steps=600)
        inputs, _ = Isos.rows(400, 1.03)
        inputs[:5, 2] = math.nan
        inputs[5:10, 4] = 5
        inputs[10:15, 7] = 0.3
        checks = library.BOUNDS, library.RANGE, library.INPUT_NOT_FINITE, library.CATEGORY
        module, outputs, inputs = self.check(surrogate, inputs, *checks)
        self.assertEqual(outputs[:, 2].min(), -0.5)

        columns = json.loads(self.extra_files["phasm.columns"])
        self.assertEqual(columns["inputs"], surrogate.columns("in"))
        self.assertEqual(columns["outputs"], surrogate.columns("out")[:-1])
        self.assertNotIn("boom", "".join(str(module._c.dump_to_str(True, False, False))))

        self.assertEqual(module(inputs[0]).shape, outputs[0].shape)
        self.assertEqual(module(inputs[:0]).shape, outputs[:0].shape)
        self.assertEqual(module(inputs.float()).dtype, torch.float32)
        with self.assertRaisesRegex(Exception, r"of shape \(n, 9\)"):
            module(inputs[:, 1:])
        with self.assertRaisesRegex(Exception, "must stay float64"):
            module.float()(inputs)

    def test_laws_lengths_and_cases(self):
        surrogate = self.captured(Laws)
        surrogate.train(*SMALL, steps=600)
        module, outputs, inputs = self.check(surrogate, Laws.rows(400, 1.05)[0], library.RANGE)
        mass = inputs[:, 2:5].sum(1)
        self.assertLess((outputs[:, :3].sum(1) - mass).abs().max(), 1e-14)
        self.assertLess((outputs[:, 3] - 2 * outputs[:, 4] + outputs[:, 5] - 1).abs().max(), 1e-6)
        self.assertEqual(outputs[:, 0].min(), 0)

        inputs.requires_grad_()
        (slopes,) = torch.autograd.grad(module(inputs)[:, :3].sum(), inputs)
        self.assertLess((slopes[:, 2:4] - 1).abs().max(), 1e-4)

    def test_a_guard_and_the_way_back_in(self):
        surrogate = Surrogate(self.home, Own.variables)
        inputs, outputs = Own.rows(4 * ROWS)
        ring = inputs[:, :2].square().sum(1) > 0.6
        surrogate.capture(inputs[ring], outputs[ring]).train(*SMALL, steps=600)
        inputs, _ = Own.rows(400)
        module, outputs, answered = self.check(surrogate, inputs, library.UNCERTAIN)
        with Program(surrogate, DEVICE) as on_device:
            found, reasons = on_device.call_on_device(answered.float(), 2)
        self.assert_same(found, reasons, (outputs, None, torch.zeros(len(found))))

        self.assertEqual(
            self.extra_files["phasm.convention"], "flat batched float64 no-uncertainty raw"
        )
        surrogate.phasm("import", "f.pt", "--promise", "90%")
        _, again, answered = self.check(surrogate, inputs)
        self.assertTrue(torch.allclose(again, module(answered), 1e-5, 1e-5))

    def test_a_users_module_with_its_uncertainty(self):
        surrogate = self.captured(Own)
        surrogate.phasm("import", surrogate.save(torch.jit.script(Doubtful())))
        self.check(surrogate, Own.rows(400, 1.05)[0], library.RANGE, library.UNCERTAIN)

    def test_a_users_module_that_was_lowered(self):
        layer = nn.Linear(3, 2, bias=False)
        layer.weight.data = torch.tensor([[1.0, 1, 1], [0, 0, 4]])
        surrogate = self.captured(Own)
        messages = surrogate.phasm("import", surrogate.save(torch.jit.script(layer)))
        self.assertIn("native engine", messages)
        self.check(surrogate, Own.rows(400, 1.05)[0], library.RANGE)

    def test_a_fixed_variable_has_no_column(self):
        variables = [variable("order", "in", type="int32", fixed=True), *Own.variables]
        surrogate = Surrogate(self.home, variables)
        inputs, outputs = Own.rows(ROWS)
        with_order = torch.cat([torch.full((ROWS, 1), 4), inputs], 1)
        surrogate.capture(with_order, outputs).train("--layers", 0, "--width", 1)
        with Program(surrogate) as on_cpu:
            expected = on_cpu.call(with_order[:100])
        self.assert_same(*surrogate.export()[0].answer(inputs[:100])[::2], expected)


if __name__ == "__main__":
    main()
