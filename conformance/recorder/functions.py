"""Records calls of functions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import chainer
import numpy as np

import replay
from recorder.differences import (
    COARSE,
    FINE,
    Arrays,
    Loss,
    agree,
    dot,
    moved,
    numeric_gradient,
    rounded,
    slope,
    wrong_gradients,
)
from recorder.inputs import draw_like
from recorder.recording import guarded, recording, template
from recorder.tolerances import RELATIVE, loose_tolerance, tolerance
from replay import Case, Results

# Notes and settings that several tables use.
KINK = "not differentiable here: the gradient is a convention"
EDGE = "non-finite values"
TEST = {"train": False}

NO_SECOND = "Chainer has no second order here; taken from finite differences"
SECOND_WRONG = {
    "local_convolution_2d": "Chainer silently drops the second order; taken from finite differences"
}
KEYS = (
    "kind name args kwargs config inputs outputs after gy gx ggx gx2 ggy tolerance note corrected"
)


@dataclass
class Call:
    """One call in one dtype."""

    case: Case
    dtype: str
    order: int
    fix: str | None
    symmetric: bool
    coarse: bool  # Chainer has the function in float32 alone

    @property
    def xs(self) -> Arrays:
        return self.case["inputs"]

    @property
    def checked(self) -> bool:
        return "note" not in self.case and (self.dtype == "float64" or self.coarse)

    def run(self, xs: Arrays, **more: Any) -> Results:
        return replay.run_function(chainer, dict(self.case, inputs=xs, **more))

    def write(self, results: Results, exact: Any = None, **more: Any) -> None:
        """`exact` is not from Chainer, so it has no say in the tolerance."""
        out = {**self.case, **more, **results, **(exact or {}), "inputs": self.xs}
        if self.dtype == "float64" or self.coarse:
            out["tolerance"] = tolerance(RELATIVE[self.dtype])
        else:
            out["tolerance"] = loose_tolerance({**self.case, **more}, results, self.dtype)
        if out["tolerance"]:
            ordered = {key: out[key] for key in KEYS.split() if key in out}
            recording.add("functions", self.case["name"], ordered)

    def record(self) -> None:
        forward = self.run(self.xs)
        gy, ggx = draw_like(forward["outputs"]), draw_like(self.xs)
        if not self.order or all(g is None for g in gy) or all(g is None for g in ggx):
            self.write(forward)
            return
        if self.symmetric:
            ggx = [np.round((g + g.swapaxes(-1, -2)) / 2, 4) for g in ggx]

        def loss(xs: Arrays) -> np.float64:
            return dot(self.run(xs)["outputs"], gy)

        try:
            first = self.run(self.xs, gy=gy)
        except Exception:
            if not self.fix:
                raise
            first = {}
        wrong = self.checked and (
            not first or wrong_gradients(loss, self.xs, first["gx"], self.coarse, self.symmetric)
        )
        if wrong:
            assert self.fix, f"gradient of inputs {wrong} disagrees with finite differences"
            self.record_corrected(forward, loss, gy, ggx)
        elif self.order == 1:
            self.write(first, gy=gy)
        else:
            self.record_second_order(first, gy, ggx)

    def record_corrected(self, forward: Results, loss: Loss, gy: Arrays, ggx: Arrays) -> None:
        """Takes every gradient from finite differences."""
        results = dict(forward, gx=rounded(numeric_gradient(loss, self.xs)))
        if self.order == 1:
            self.write(results, gy=gy, corrected=self.fix)
            return
        gx2 = slope(lambda t: numeric_gradient(loss, moved(self.xs, ggx, t)), 1e-3)
        ggy = slope(lambda t: self.run(moved(self.xs, ggx, t))["outputs"], 1e-3)
        results.update(gx2=rounded(gx2), ggy=rounded(ggy))
        self.write(results, gy=gy, ggx=ggx, corrected=self.fix)

    def record_second_order_from_float64(self, first: Results, gy: Arrays, ggx: Arrays) -> None:
        """For a dtype that is too coarse for finite differences of its own."""
        xs, weights, directions = ([a.astype("d") for a in each] for each in (self.xs, gy, ggx))

        def gradients_and_outputs(t: float) -> Arrays:
            results = self.run(moved(xs, directions, t), gy=weights)
            return results["gx"] + results["outputs"]

        both = [a.astype(self.dtype) for a in rounded(slope(gradients_and_outputs, FINE[0]))]
        second = {"ggx": ggx, "gx2": both[: len(xs)], "ggy": both[len(xs) :]}
        self.write(first, second, gy=gy, corrected=SECOND_WRONG[self.case["name"]])

    def record_second_order(self, first: Results, gy: Arrays, ggx: Arrays) -> None:
        if self.case["name"] in SECOND_WRONG and self.dtype != "float64":
            self.record_second_order_from_float64(first, gy, ggx)
            return
        fix = self.fix
        try:
            second = self.run(self.xs, gy=gy, ggx=ggx)
        except Exception as error:
            assert fix or re.search("twice-diff|NotImplemented|double", repr(error)), repr(error)
            second, fix = {}, fix or NO_SECOND
        if not self.checked or (self.coarse and not second):
            self.write(second or first, gy=gy, **({"ggx": ggx} if second else {}))
            return

        def gradients_and_outputs(t: float) -> Arrays:
            results = self.run(moved(self.xs, ggx, t), gy=gy)
            return results["gx"] + results["outputs"]

        step, limit = COARSE if self.coarse else FINE
        for h in (step,) if self.coarse else (step, 1e-4):
            both = slope(gradients_and_outputs, h)
            if second and all(
                agree(a, b, limit) for a, b in zip(second["gx2"] + second["ggy"], both)
            ):
                self.write(second, gy=gy, ggx=ggx)
                return

        self.write(first, gy=gy)  # a twin that Chainer passes
        fix = fix or SECOND_WRONG.get(self.case["name"])
        assert fix, "second order disagrees with finite differences"
        finer = slope(gradients_and_outputs, 3e-5)
        assert all(agree(a, b, 5e-8) for a, b in zip(both, finer)), "unstable finite differences"
        count = len(self.xs)
        results = dict(first, gx2=rounded(both[:count]), ggy=rounded(both[count:]))
        self.write(results, gy=gy, ggx=ggx, corrected=fix)


@guarded
def call(
    name: str,
    *args: Any,
    dt: str | None = None,
    order: int = 2,
    note: str | None = None,
    fix: str | None = None,
    want: list[Any] | None = None,
    sym: bool = False,
    config: dict[str, Any] | None = None,
    after: list[str] | None = None,
    **kwargs: Any,
) -> None:
    """Records a call, with gradients up to `order`.

    dt: NumPy's letters for the dtypes; by default dfe for a name's first call, then df, then d.
    note: why finite differences do not apply. fix: why Chainer is wrong. want: the right outputs.
    sym: the input is a symmetric matrix. after: the keyword arrays that change in place.
    """
    recording.calls[name] += 1
    extras = {"config": config, "note": note, "after": after}
    for letter in dt or ("d" if fix else {1: "dfe", 2: "df"}.get(recording.calls[name], "d")):
        dtype = np.dtype(letter).name
        case = dict(kind="function", name=name, **template(args, kwargs, dtype))
        case.update({key: value for key, value in extras.items() if value})
        each = Call(case, dtype, order, fix, sym, coarse=dt == "f")
        try:
            if want is None:
                each.record()
            else:
                each.write({"outputs": [np.array(w) for w in want]}, corrected=fix)
        except Exception:
            if letter == "d" or dt:  # Chainer need not have a dtype that was not asked for
                raise


@guarded
def refusal(name: str, why: str, *args: Any, **kwargs: Any) -> None:
    case = dict(kind="function", name=name, **template(args, kwargs, "float32"), error=why)
    try:
        replay.run_function(chainer, case)
    except Exception as error:
        recording.add("functions", name, dict(case, raises=type(error).__name__))
    else:
        raise AssertionError(f"Chainer accepts: {why}")
