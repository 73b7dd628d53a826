"""PyTorch files that a program names in its builder, through the public C API."""

import unittest
import warnings

import numpy as np
import torch
from program import ProgramTest, answers, draw, exact
from torch import nn

ROWS = draw(40)
DEBUG = {"PHASM_LOG": "debug"}


def mlp(*middle):
    return nn.Sequential(nn.Linear(5, 16), *middle, nn.SiLU(), nn.Linear(16, 3))


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.block, self.last = nn.Linear(5, 8), nn.Linear(8, 8), nn.Linear(8, 3)

    def forward(self, x):
        h = self.first(x)
        return self.last(h + torch.tanh(self.block(h)))


class Normalised(Residual):
    """Its batch norm cannot be folded into the first layer, which the skip reads too."""

    def __init__(self):
        super().__init__()
        self.block = nn.BatchNorm1d(8)


class Scaled(nn.Module):
    """Standardises its first input."""

    def __init__(self, mean, deviation):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(5, 16), nn.Tanh(), nn.Linear(16, 3))
        self.register_buffer("mean", torch.tensor([mean, 0, 0, 0, 0]))
        self.register_buffer("deviation", torch.tensor([deviation, 1, 1, 1, 1]))

    def forward(self, x):
        return self.net((x - self.mean) / self.deviation)


class Convolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv1d(1, 4, 3), nn.GELU(), nn.Flatten(), nn.Linear(12, 3))

    def forward(self, x):
        return self.body(x.unsqueeze(1))


class Tupled(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = mlp()

    def forward(self, x, t):
        y = self.net(torch.cat([x, t.reshape(-1, 1)], 1))
        return y[:, :2], y[:, 2]


class Named(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = mlp()

    def forward(self, x):
        y = self.net(x)
        return {"v": y[:, 2], "u": y[:, :2]}


class Doubtful(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = mlp()

    def forward(self, x):
        y = self.net(x)
        return y, x[:, :1].expand_as(y)


class Answers(ProgramTest):
    def expect(self, module, expected, native=False, tolerance=2e-6, rows=ROWS):
        for form in [{}, {"batch": 1}]:
            run = self.call(rows, settings=DEBUG, model=self.save(module), **form)
            self.assertTrue(run.answered.all(), run.log)
            np.testing.assert_allclose(run.outputs, expected, rtol=0, atol=tolerance)
            self.assertEqual("runs on libtorch" not in run.log, native, run.log)

    def test_a_dense_network_is_lowered_unless_libtorch_is_asked_for(self):
        net = mlp(nn.BatchNorm1d(16))
        net(torch.randn(50, 5))
        self.expect(net, answers(net.eval(), ROWS), native=True)
        run = self.call(ROWS, settings={"PHASM_ENGINE": "torch", **DEBUG}, model="model.pt")
        self.assertIn("runs on libtorch", run.log)
        np.testing.assert_allclose(run.outputs, answers(net, ROWS), atol=2e-6)

    def test_a_residual_network(self):
        net = Residual()
        self.expect(net, answers(net, ROWS))
        run = self.call(ROWS, settings={"PHASM_ENGINE": "native"}, model="model.pt")
        self.assertIn("the native engine cannot run model.pt", run.log)
        self.assert_original_ran(run, ROWS)

    def test_batch_norm_beside_a_skip_connection(self):
        net = Normalised()
        net(3 * torch.randn(50, 5) + 1)
        self.expect(net, answers(net.eval(), ROWS))

    def test_lowering_keeps_an_input_in_large_units(self):
        net = Scaled(0.0, 1e20)
        rows = ROWS * [1e20, 1, 1, 1, 1]
        self.expect(net, answers(net, rows), native=True, rows=rows)

    def test_an_offset_that_floats_could_not_cancel_stays_in_libtorch(self):
        net = Scaled(300.0, 1e-8)
        rows = np.column_stack([np.full(len(ROWS), 300), ROWS[:, 1:]])
        self.expect(net, answers(net, rows), rows=rows)

    def test_a_convolutional_network(self):
        net = Convolution()
        self.expect(net, answers(net, ROWS))

    def test_dropout_is_off_although_the_file_was_saved_while_training(self):
        net = mlp(nn.Dropout(0.5))
        expected = answers(net.eval(), ROWS)
        self.expect(net.train(), expected, native=True)

    def test_a_tensor_for_each_variable_and_a_tuple(self):
        module = Tupled()
        self.expect(module, answers(module.net, ROWS), native=True)

    def test_a_dict_goes_by_names(self):
        module = Named()
        self.expect(module, answers(module.net, ROWS), native=True)
        run = self.call(ROWS, settings={"PHASM_ENGINE": "torch"}, model="model.pt")
        np.testing.assert_allclose(run.outputs, answers(module.net, ROWS), atol=2e-6)

    def test_float64_keeps_its_digits(self):
        net = mlp().double()
        self.expect(net, net(torch.tensor(ROWS)).detach().numpy(), tolerance=1e-14)

    def test_its_own_uncertainty_is_held_against_the_tolerance(self):
        run = self.call(ROWS, model=self.save(Doubtful()), tolerance=0.5)
        np.testing.assert_array_equal(run.answered, ROWS[:, 0] <= 0.5, run.log)

    def test_it_sees_isos_unless_it_is_raw(self):
        net = Residual()
        logs = np.column_stack([ROWS[:, :4], np.log(ROWS[:, 4])])
        for convention, seen in [("", logs), ("raw", ROWS)]:
            run = self.call(ROWS, model=self.save(net), log=1, convention=convention)
            np.testing.assert_allclose(run.outputs, answers(net, seen), atol=2e-6)

    def test_bounds_and_audits_still_hold(self):
        rows = draw(2000)
        rows[0, 4] = 11
        run = self.call(
            rows, settings={"PHASM_AUDIT": "10%"}, model=self.save(mlp()), tolerance=0.01
        )
        self.assertFalse(run.answered[0] or run.answered[1000:].any(), run.log)
        self.assertIn("only audits check it", run.log)


class Host(ProgramTest):
    def expect(self, rest, answered, **settings):
        net = Residual()
        run = self.call(ROWS, settings=settings, model=self.save(net), rest=rest)
        self.assertEqual(run.answered.tolist(), [True] * 20 + [answered] * 20, run.log)
        np.testing.assert_allclose(
            run.outputs[run.answered], answers(net, ROWS[run.answered]), atol=2e-6
        )
        return run.log

    def test_an_exit_handler_gets_the_original_without_a_complaint(self):
        self.assertNotIn("Calling the original", self.expect("exit", False))

    def test_a_forked_child_keeps_libtorch_unless_it_had_threads(self):
        self.expect("fork", True)
        self.assertIn("forked process", self.expect("fork", False, PHASM_THREADS="2"))


class WrongFiles(ProgramTest):
    def expect(self, *phrases, **choices):
        run = self.call(ROWS, model="model.pt", **choices)
        self.assert_original_ran(run, ROWS)
        self.assertEqual(len(run.log.splitlines()), 2, run.log)  # the cause, and the counters
        for phrase in ["model.pt", "Calling the original", *phrases]:
            self.assertIn(phrase, run.log)

    def test_a_missing_file(self):
        self.expect("No such file")
        self.call(ROWS, model="model.pt", settings={"PHASM_STRICT": "1"}, status=1)

    def test_a_state_dict(self):
        torch.save(mlp().state_dict(), self.home / "model.pt")
        self.expect("state_dict", "torch.jit")

    def test_a_pickled_module(self):
        torch.save(mlp(), self.home / "model.pt")
        self.expect("pickled", "torch.jit")

    def test_a_truncated_file(self):
        path = self.home / self.save(mlp())
        path.write_bytes(path.read_bytes()[:-900])
        self.expect("truncated")

    def test_a_wrong_shape(self):
        self.save(nn.Linear(7, 3))
        self.expect("5")
        self.save(nn.Linear(5, 4))
        self.expect("4", "3")

    def test_dropout_that_was_traced_in(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            traced = torch.jit.trace(mlp(nn.Dropout(0.5)), torch.rand(2, 5), check_trace=False)
        traced.save(str(self.home / "model.pt"))
        self.expect("dropout", "eval()")

    def test_a_convention_that_does_not_hold(self):
        self.save(mlp())
        self.expect(convention="separate")

    def test_validation_rows_are_exported_though_the_model_is_not_stored(self):
        self.call(ROWS, "DumpValidationData", model=self.save(exact()))
        dumped = (self.home / "validation_captures.csv").read_text()
        self.assertEqual(len(dumped.splitlines()), 1 + len(ROWS))
        words = ["export", "f", "--rows=validation", "--format=published"]
        self.assertEqual(self.phasm(*words)[0], dumped)
        self.phasm("import", "f", self.save(mlp(), "other.pt"), "--trust")
        self.assertEqual(self.phasm(*words, "--version=0")[0], dumped)
        self.call(ROWS, "DumpValidationData", model="model.pt")
        dumped = (self.home / "validation_captures.csv").read_text()
        self.assertEqual(len(dumped.splitlines()), 1 + 2 * len(ROWS))

    def test_a_gpu_that_is_not_there_is_not_replaced_by_the_cpu(self):
        run = self.call(ROWS, model=self.save(exact()), settings={"PHASM_DEVICE": "cuda:99"})
        self.assertIn("cuda:99", run.log)
        self.assert_original_ran(run, ROWS)


if __name__ == "__main__":
    unittest.main()
