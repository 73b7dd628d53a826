"""phasm train --from fine-tunes real PyTorch files, and Python can load what it makes of them."""

import torch
from surrogates import DEVICE, Surrogate, TorchTest, main, uniform, variable, within
from torch import Tensor, nn

ROWS = 1500


def function(x):
    return torch.stack([torch.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2, 5 + x[:, 0] - x[:, 2] ** 2], 1)


def mlp(inputs=3, outputs=2):
    return nn.Sequential(nn.Linear(inputs, 24), nn.Tanh(), nn.Linear(24, outputs))


def pretrained(model, target, inputs):
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(400):
        optimiser.zero_grad()
        (model(inputs.float()) - target.float()).square().mean().backward()
        optimiser.step()
    return model


def error_of(module, convention, inputs, outputs):
    """The worst output's root mean square error, over its standard deviation."""
    answers = module(inputs if "float64" in convention else inputs.float())
    return ((answers - outputs).square().mean(0).sqrt() / outputs.std(0)).max().item()


class Named(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = mlp().double()

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        x *= 0.5
        print("called")
        y = self.body(x)
        return {"v": y[:, 1], "u": y[:, 0]}


class RowByRow(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = mlp()

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        y = self.body(torch.stack([x[0], x[1], x[2]]))
        return y[0], y[1]


class Kelvin(nn.Module):
    """It has its own scaling, and means nothing far from 300."""

    def __init__(self):
        super().__init__()
        self.body = mlp(2, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(torch.tanh((x - 300) / 20) * 20)


class Formula(nn.Module):
    def __init__(self, formula):
        super().__init__()
        self.body = mlp()
        self.formula = formula

    def forward(self, x):
        return self.formula(self.body, x)


def traced(formula):
    return torch.jit.trace(Formula(formula), torch.rand(2, 3))


class Tuning(TorchTest):
    def setUp(self):
        super().setUp()
        outputs = [variable(name, "out", **within(0.2)) for name in "uv"]
        self.variables = [variable("x", "in", count=3), *outputs]
        self.inputs = uniform(ROWS, 3)
        self.outputs = function(self.inputs)

    def captured(self):
        return Surrogate(self.home, self.variables).capture(self.inputs, self.outputs)

    def tune(self, module, *words, convention=None, steps=200):
        self.surrogate = self.captured()
        file = self.surrogate.save(module, convention)
        self.messages = self.surrogate.train("--from", file, *words, steps=steps)
        tuned, extra_files = self.surrogate.stored_module()
        self.convention = extra_files["phasm.convention"]
        self.assertEqual({tensor.device.type for tensor in tuned.state_dict().values()}, {"cpu"})
        return tuned

    def assert_fits(self, tuned, share):
        self.assertLess(error_of(tuned, self.convention, self.inputs, self.outputs), share)

    def changed(self, before, after):
        before, after = before.state_dict(), after.state_dict()
        self.assertEqual(before.keys(), after.keys())
        return {key for key in before if not torch.equal(before[key], after[key])}

    def refusal(self, module, *words, convention=None):
        surrogate = self.captured()
        file = surrogate.save(module, convention)
        return surrogate.train("--from", file, *words, statuses=[1]).splitlines()[-1]

    def test_a_model_that_fits_keeps_its_layers_and_what_the_user_froze(self):
        model = pretrained(mlp(), function(self.inputs * 0.7) + 0.5, self.inputs)
        model[0].bias.requires_grad_(False)
        self.assertGreater(error_of(model, "", self.inputs, self.outputs), 0.5)
        tuned = self.tune(torch.jit.script(model))
        self.assert_fits(tuned, 0.1)
        self.assertEqual(self.changed(model, tuned), {"0.weight", "2.weight", "2.bias"})
        self.assertIn("flat batched float32", self.convention)
        self.assertNotIn("adapter", self.messages)

    def test_a_frozen_body_stays_bit_for_bit_and_a_dense_one_is_still_lowered(self):
        wide = uniform(ROWS, 3, -1.5, 1.5)
        model = pretrained(mlp(), function(wide.flip(1) * 0.8 + 0.1) * 3 - 1, wide)
        self.inputs = self.inputs.flip(1)
        self.outputs = function(self.inputs.flip(1))
        tuned = self.tune(torch.jit.script(model), "--freeze")
        self.assert_fits(tuned, 0.1)
        self.assertEqual(self.changed(model, tuned.body), set())
        self.assertIn("on each side", self.messages)
        if DEVICE == "cpu":
            self.assertIn("will run on the native engine", self.messages)
        self.surrogate.train("--from", 1, steps=100)
        again, _ = self.surrogate.stored_module()
        self.assertIn("0.weight", self.changed(model, again.body))

    def test_batch_norm_keeps_its_statistics_and_dropout_stays_off(self):
        layers = [nn.Linear(3, 24), nn.BatchNorm1d(24), nn.SiLU(), nn.Dropout(0.5)]
        model = nn.Sequential(*layers, nn.Linear(24, 2))
        model(torch.randn(100, 3))
        model.requires_grad_(False)
        tuned = self.tune(torch.jit.script(model.train()))
        self.assert_fits(tuned, 0.1)
        self.assertEqual(self.changed(model, tuned), set(dict(model.named_parameters())))

    def test_other_counts_of_inputs_and_outputs_get_adapters(self):
        for inputs, outputs, where in [(5, 4, "on each side"), (3, 7, "after it")]:
            with self.subTest(inputs=inputs, outputs=outputs):
                tuned = self.tune(torch.jit.trace(mlp(inputs, outputs), torch.rand(2, inputs)))
                self.assert_fits(tuned, 0.1)
                self.assertIn(where, self.messages)

    def test_a_model_with_its_own_scaling_starts_from_the_values_that_it_knows(self):
        model = Kelvin()
        old = uniform(ROWS, 2, -2, 2)
        pretrained(model.body, torch.sin(old[:, :1]) * old[:, 1:], old)
        self.variables.pop()
        self.outputs = torch.sin(2 * self.inputs[:, :1]) * self.inputs[:, 1:2]
        self.inputs = 300 + 2 * self.inputs
        self.assert_fits(self.tune(torch.jit.script(model), "--freeze"), 0.15)

    def test_a_convolution_needs_its_shape_stated(self):
        layers = [nn.Conv2d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(24, 6)]
        module = torch.jit.trace(nn.Sequential(*layers), torch.rand(2, 1, 4, 5))
        self.assertIn("state the shape that it takes", self.refusal(module))
        self.assert_fits(self.tune(module, "--convention", "shape=1x4x5"), 0.1)

    def test_a_dict_of_doubles_from_a_model_that_prints_and_writes_to_its_argument(self):
        tuned = self.tune(torch.jit.script(Named()))
        answers = tuned(self.inputs.clone())
        self.assert_fits(lambda _: torch.stack([answers["u"], answers["v"]], 1), 0.1)

    def test_a_model_that_takes_one_row_at_a_time(self):
        tuned = self.tune(torch.jit.script(RowByRow()), steps=120)
        self.assert_fits(lambda x: torch.stack([torch.stack(tuned(row)) for row in x]), 0.15)

    def test_absent_inputs_a_julian_date_and_a_constant_output(self):
        length = torch.randint(2, 4, (ROWS, 1)).double()
        self.inputs[:, 2:] = (self.inputs[:, 2:] + 2) * (length == 3)
        constant = torch.full((ROWS, 1), 0.1, dtype=torch.float64)
        self.outputs = torch.cat([self.inputs.sum(1, True), constant], 1)
        date = 2451545 + uniform(ROWS, 1)
        self.outputs[:, :1] += date - 2451545
        self.inputs = torch.cat([length, self.inputs, date], 1)
        self.variables[0]["length"] = "n"
        self.variables[:1] = [
            variable("n", "in", type="int32"),
            self.variables[0],
            variable("t", "in"),
        ]
        answers = self.tune(torch.jit.script(mlp(8, 3)))(self.inputs)
        self.assertLess((answers - self.outputs)[:, 0].abs().mean(), 0.1)
        self.assertTrue(torch.equal(answers[:, 1:], constant))

    def test_what_cannot_be_tuned_says_why(self):
        cases = [
            (torch.jit.freeze(torch.jit.script(mlp().eval())), "without torch.jit.freeze"),
            (traced(lambda body, x: body(x).detach()), "take detach and no_grad out"),
            (traced(lambda body, x: body((x + 0.99).sqrt())), "bound the inputs to where"),
        ]
        for module, cure in cases:
            with self.subTest(cure):
                self.assertRegex(self.refusal(module), f"own.pt cannot be fine-tuned: .*{cure}")


if __name__ == "__main__":
    main()
