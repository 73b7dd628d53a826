"""Exports models as a user of PyTorch would: models.py FOLDER

Unless it says otherwise, a model fits a binding with the inputs x (3) and t, and the outputs y (2)
and e. Beside each usable NAME.pt lies NAME.answers, with what Python itself answered: a line that
counts the rows and a row's inputs, outputs and uncertainties, and then those rows. Inputs lie in
(-1, 1). Files that phasm must refuse are in FOLDER/wrong.
"""

import io
import pickle
import sys
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

ROWS = 40
JULIAN_DATE = 2451545.0

# Takes a model and rows of input values, and gives rows of outputs and then uncertainties.
Asker = Callable[[Any, Tensor], Tensor]


def mlp(inputs: int = 4, outputs: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, 16), nn.SiLU(), nn.Linear(16, outputs)
    )


def with_dropout() -> nn.Sequential:
    return nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Dropout(0.5), nn.Linear(16, 3))


class Wrapper(nn.Module):
    def __init__(self, inputs: int = 4, outputs: int = 3) -> None:
        super().__init__()
        self.body = mlp(inputs, outputs)


class Formula(nn.Module):
    """For tracing: a function of an MLP and the rows."""

    def __init__(self, function: Callable[[nn.Module, Tensor], Any]) -> None:
        super().__init__()
        self.body = mlp()
        self.function = function

    def forward(self, rows: Tensor) -> Any:
        return self.function(self.body, rows)


class Scaled(nn.Module):
    """Dense, with every activation, batch norm that has learned something, and constant scaling."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.rand(4))
        self.register_buffer("spread", torch.rand(4) + 0.5)
        layers: list[nn.Module] = [nn.Linear(4, 70)]
        for activation in nn.ReLU(inplace=True), nn.GELU(), nn.Tanh(), nn.SiLU():
            layers += [nn.BatchNorm1d(70), activation, nn.Linear(70, 70)]
        self.body = nn.Sequential(*layers, nn.Linear(70, 3), nn.Sigmoid())
        self.body(torch.randn(100, 4))

    def forward(self, rows: Tensor) -> Tensor:
        return self.body((rows - self.mean) / self.spread) * 25.0 - 3.0


class Residual(Wrapper):
    def __init__(self) -> None:
        super().__init__(4, 4)
        self.head = nn.Linear(4, 3)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(rows + self.body(rows))


def convolutional() -> nn.Sequential:
    """Its only input is an image of (6, 6)."""
    return nn.Sequential(
        nn.Conv2d(1, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(16, 3),
    )


class AsTuple(Wrapper):
    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        answers = self.body(rows)
        return answers[:, :2], answers[:, 2]


class AsList(Wrapper):
    def forward(self, rows: Tensor) -> list[Tensor]:
        return self.body(rows).unbind(1)


class AsDict(Wrapper):
    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        answers = self.body(rows)
        return {"e": answers[:, 2], "unused": rows, "y": answers[:, :2]}


class Named(NamedTuple):
    e: Tensor
    y: Tensor


class AsNamedTuple(Wrapper):
    def forward(self, rows: Tensor) -> Named:
        answers = self.body(rows)
        return Named(answers[:, 2], answers[:, :2])


class PerVariable(Wrapper):
    def forward(self, position: Tensor, time: Tensor) -> Tensor:
        return self.body(torch.cat([position, time[:, None]], 1))


class Columns(Wrapper):
    def forward(self, position: Tensor, time: Tensor) -> Tensor:
        return self.body(torch.cat([position, time], 1))


class ByName(Wrapper):
    def forward(self, t: Tensor, x: Tensor, gain: float = 2.0) -> Tensor:
        return gain * self.body(torch.cat([x, t[:, None]], 1))


class Unbatched(Wrapper):
    def forward(self, position: Tensor, time: Tensor) -> Tensor:
        return self.body(torch.stack([position[0], position[1], position[2], time]))


class Uncertain(Wrapper):
    """Its uncertainties are 0.1, 0.2 and 0.3 times |t|."""

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.body(rows), rows[:, 3:].abs() * torch.tensor([0.1, 0.2, 0.3])


class UncertainDict(Wrapper):
    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        return {"uncertainty": rows[:, 3].abs(), "answer": self.body(rows)}


class Branching(Wrapper):
    """Its branch is taken only for t > 5, far from any probe."""

    def forward(self, rows: Tensor) -> Tensor:
        if bool(rows[:, 3].max() > 5):
            return torch.zeros_like(rows[:, :3])
        return self.body(rows)


class Fussy(Wrapper):
    """It raises for t > 5, gives too few values for t < -5, and prints and warns for all."""

    def forward(self, rows: Tensor) -> Tensor:
        print("called")
        warnings.warn("called", stacklevel=1)
        assert bool(rows[:, 3].max() <= 5), "t is too large"
        return rows[:, :2] if bool(rows[:, 3].min() < -5) else self.body(rows)


class Dated(Wrapper):
    """Its inputs are Julian dates, which float32 cannot resolve."""

    def __init__(self) -> None:
        super().__init__()
        self.epoch = JULIAN_DATE

    def forward(self, rows: Tensor) -> Tensor:
        return self.body((rows - self.epoch).float())


class Counting(Wrapper):
    def __init__(self) -> None:
        super().__init__()
        self.calls = 0

    def forward(self, rows: Tensor) -> Tensor:
        self.calls += 1
        return self.body(rows) * self.calls


class Scratching(Wrapper):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("scratch", torch.zeros(1, 4))

    def forward(self, rows: Tensor) -> Tensor:
        self.scratch[0] = rows[0]
        return self.body(self.scratch)


class Differentiating(Wrapper):
    def forward(self, rows: Tensor) -> Tensor:
        slopes = torch.autograd.grad([self.body(rows.requires_grad_()).sum()], [rows])[0]
        assert slopes is not None
        return slopes[:, :3]


class Misplaced(Wrapper):
    def forward(self, t: Tensor, position: Tensor) -> Tensor:
        return self.body(torch.cat([position, t[:, None]], 1))


class ThreeArguments(nn.Module):
    def forward(self, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
        return a + b + c


class TakesList(Wrapper):
    def forward(self, parts: list[Tensor]) -> Tensor:
        return self.body(torch.cat(parts, 1))


def ask_flat(model: Any, rows: Tensor) -> Tensor:
    results = model(rows)
    return torch.column_stack([results] if isinstance(results, Tensor) else list(results))


def ask_dict(model: Any, rows: Tensor) -> Tensor:
    results = model(rows)
    return torch.column_stack([results["y"], results["e"]])


def ask_uncertain_dict(model: Any, rows: Tensor) -> Tensor:
    results = model(rows)
    return torch.column_stack([results["answer"], *[results["uncertainty"]] * 3])


def ask_apart(model: Any, rows: Tensor) -> Tensor:
    return model(rows[:, :3], rows[:, 3])


def ask_singly(model: Any, rows: Tensor) -> Tensor:
    return torch.cat([model(row[None]) for row in rows])


def sample(width: int = 4, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.rand(ROWS, width, dtype=dtype) * 2 - 1


def trace(model: nn.Module, rows: Tensor | None = None) -> Any:
    return torch.jit.trace(model, sample() if rows is None else rows, check_trace=False)


def write_answers(path: Path, rows: Tensor, answers: Tensor) -> None:
    lines = [f"{len(rows)} {rows.shape[1]} 3 {answers.shape[1] - 3}"]
    table = torch.cat([rows.double(), answers.double()], 1)
    lines += [" ".join(map(repr, row)) for row in table.tolist()]
    path.with_suffix(".answers").write_text("\n".join(lines) + "\n")


def export_usable(folder: Path) -> None:
    def save(
        name: str,
        model: nn.Module,
        ask: Asker = ask_flat,
        rows: Tensor | None = None,
        words: str | None = None,
    ) -> None:
        """Scripts the model in training mode, as a careless user would, or traces a Formula."""
        path = folder / f"{name}.pt"
        exported = trace(model.eval()) if isinstance(model, Formula) else torch.jit.script(model)
        torch.jit.save(exported, str(path), {"phasm.convention": words} if words else {})
        rows = sample() if rows is None else rows
        with torch.no_grad():
            write_answers(path, rows, ask(model.eval(), rows))

    save("mlp", mlp())
    save("mlp_traced", Formula(lambda body, rows: body(rows)))
    save("mlp_frozen", torch.jit.freeze(torch.jit.script(mlp().eval())))
    save("scaled", Scaled())

    save("scaled_traced", trace(Scaled().eval()))
    save("residual", Residual())
    save("convolutional", convolutional(), lambda m, r: m(r.view(-1, 1, 6, 6)), sample(36))
    save("dropout", with_dropout())
    save("tuple", AsTuple())
    save("list", AsList())
    save("dict", AsDict(), ask_dict)
    save("named_tuple", AsNamedTuple(), lambda m, r: torch.column_stack([m(r).y, m(r).e]))
    save("float64", mlp().double(), rows=sample(dtype=torch.float64))
    save("dated", Dated(), rows=sample(dtype=torch.float64) + JULIAN_DATE)
    save("per_variable", PerVariable(), ask_apart)
    save("columns", Columns(), lambda m, r: m(r[:, :3], r[:, 3:]))
    save("by_name", ByName(), lambda m, r: m(r[:, 3], r[:, :3]))
    save("unbatched", Unbatched(), lambda m, r: torch.stack([m(row[:3], row[3]) for row in r]))
    save("uncertain", Uncertain())
    save("uncertain_dict", UncertainDict(), ask_uncertain_dict)
    doubled = Formula(lambda body, rows: torch.cat([body(rows), rows[:, :3].abs()], 1))
    save("uncertain_joined", doubled, words="uncertainty")
    save("branching", Branching())
    save("squeezing", Formula(lambda body, rows: body(rows).squeeze()[:, :3]))
    single = Formula(lambda body, rows: body(rows.view(1, 4)))
    save("batch_of_one", trace(single, sample()[:1]), ask_singly)
    centred = Formula(lambda body, rows: body(rows[:, :4] - rows.mean()))
    save("mixing_stated", centred, ask_singly, words="batched")
    save("clamped", Formula(lambda body, rows: body(rows.clamp(-100, 100))))
    save("product", Formula(lambda body, rows: body(rows) * rows[:, :1]))
    save("leaky", nn.Sequential(nn.Linear(4, 8), nn.LeakyReLU(), nn.Linear(8, 3)))
    torch.jit.script(Fussy()).save(str(folder / "fussy.pt"))


def rewritten(path: Path, old: bytes, new: bytes) -> bytes:
    """The archive, with a change to its code and its JSON."""
    result = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            is_text = name.endswith((".py", ".cpp", ".json"))
            target.writestr(name, data.replace(old, new) if is_text else data)
    return result.getvalue()


def export_wrong_files(folder: Path, good: Path) -> None:
    torch.save(mlp().state_dict(), folder / "state_dict.pt")
    torch.save(mlp(), folder / "pickled.pt")
    torch.save(sample(), folder / "tensor.pt")
    torch.save(mlp(), folder / "legacy.pt", _use_new_zipfile_serialization=False)
    (folder / "pickle.pt").write_bytes(pickle.dumps({"weights": [1.0]}))
    (folder / "source.pt").write_text("import torch\n")
    (folder / "empty.pt").write_bytes(b"")
    whole = good.read_bytes()
    (folder / "truncated.pt").write_bytes(whole[: len(whole) // 2])
    with zipfile.ZipFile(good) as archive:
        weights = archive.read(next(name for name in archive.namelist() if "/data/" in name))
    (folder / "damaged.pt").write_bytes(whole.replace(weights, bytes(len(weights))))
    (folder / "unknown_operator.pt").write_bytes(rewritten(good, b"torch.tanh", b"ops.own.bend"))
    (folder / "later_operator.pt").write_bytes(rewritten(good, b"torch.tanh", b"torch.bend"))
    with zipfile.ZipFile(folder / "bare_package.pt2", "w") as archive:
        archive.writestr("model/data/aotinductor/model/code.so", "")
    with zipfile.ZipFile(folder / "table.npz", "w") as archive:
        archive.writestr("rows.npy", "")
    (folder / "weights.pt").write_bytes((2).to_bytes(8, "little") + b"{}")
    if hasattr(torch, "export"):
        torch.export.save(torch.export.export(mlp(), (sample(),)), folder / "exported.pt2")


def export_wrong_models(folder: Path) -> None:
    models = {
        "wrong_inputs": torch.jit.script(mlp(inputs=5)),
        "wrong_outputs": torch.jit.script(mlp(outputs=6)),
        "dropout_traced": trace(with_dropout()),
        "batch_norm_traced": trace(nn.Sequential(nn.BatchNorm1d(4), mlp())),
        "counting": torch.jit.script(Counting()),
        "scratching": torch.jit.script(Scratching()),
        "differentiating": torch.jit.script(Differentiating()),
        "misplaced": torch.jit.script(Misplaced()),
        "three_arguments": torch.jit.script(ThreeArguments()),
        "takes_list": torch.jit.script(TakesList()),
    }
    formulas: dict[str, Callable[[nn.Module, Tensor], Any]] = {
        "random": lambda body, rows: body(rows + torch.rand_like(rows)),
        "mixing": lambda body, rows: body(rows[:, :4] - rows.mean()),
        "ambiguous": lambda body, rows: body(rows.softmax(0)),
        "split": lambda body, rows: (body(rows)[:, :1], body(rows)[:, 1:]),
        "log_variance": lambda body, rows: (body(rows), rows[:, :3].abs().log()),
        "not_finite": lambda body, rows: body(rows) * float("nan"),
    }
    models |= {name: trace(Formula(formula)) for name, formula in formulas.items()}
    misnamed = Formula(lambda body, rows: {"y": body(rows)[:, :2], "energy": rows[:, 0]})
    models["misnamed"] = torch.jit.trace(misnamed, sample(), strict=False)
    for name, model in models.items():
        model.save(str(folder / f"{name}.pt"))


def main() -> None:
    folder = Path(sys.argv[1])
    (folder / "wrong").mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    torch.set_num_threads(1)
    export_usable(folder)
    export_wrong_files(folder / "wrong", folder / "mlp.pt")
    export_wrong_models(folder / "wrong")


if __name__ == "__main__":
    main()
