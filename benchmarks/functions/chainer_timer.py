"""Times calls in Chainer. It is the twin of conformance/runner/timing.h, which has the protocol."""

from __future__ import annotations

import json
import statistics
import sys
import time
import warnings
from collections.abc import Iterable
from typing import Any

import chainer
import numpy as np

import replay

MIN_SAMPLES = 3


def fingerprint(values: Iterable[Any], noise: np.ndarray) -> list[float]:
    squares = projection = 0.0
    for value in values:
        if value is not None:
            flat = np.ravel(chainer.as_array(value)).astype("d")
            squares += np.sum(flat * flat)
            projection += np.sum(flat * np.resize(noise, flat.size))
    return [squares, projection]


def time_call(call: replay.Case) -> dict[str, Any]:
    function = replay.find_function(chainer, call["name"])
    inputs = replay.variables(chainer, call["inputs"])
    leaves = [x for x in inputs if x.requires_grad]
    args, kwargs = replay.arguments(chainer, call, inputs)
    noise = replay.load(call["noise"])

    def backward(ys: list[Any], gys: list[Any]) -> list[Any]:
        if not ys:
            return []
        if call["name"] != "forget":
            return chainer.grad(ys, leaves, gys)
        leaves[0].cleargrad()  # `grad` cannot pass through this one
        ys[0].grad_var = gys[0]
        ys[0].backward()
        return [leaves[0].grad_var]

    outputs = replay.flatten(function(*args, **kwargs))
    live = [i for i, y in enumerate(outputs) if getattr(y, "requires_grad", False)]
    live = [i for i in live if outputs[i].dtype.kind == "f"]
    ys = [outputs[i] for i in live]
    gys = [chainer.Variable(np.resize(noise, y.shape).astype(y.dtype)) for y in ys]
    check = [fingerprint(outputs, noise), fingerprint(backward(ys, gys), noise)]

    def sample() -> tuple[float, float]:
        start = time.perf_counter()
        result = function(*args, **kwargs)
        forward = time.perf_counter() - start
        flat = replay.flatten(result)
        ys = [flat[i] for i in live]
        start = time.perf_counter()
        _gradients = backward(ys, gys)  # freed after the clock is read
        return forward, forward + time.perf_counter() - start

    samples: list[tuple[float, float]] = []
    end = time.perf_counter() + call["budget"]
    while len(samples) < MIN_SAMPLES or time.perf_counter() < end:
        samples.append(sample())
    forward, both = map(statistics.median_high, zip(*samples))
    return {"forward": forward, "both": both, "check": check}


def main() -> None:
    warnings.simplefilter("ignore")
    chainer.global_config.type_check = False
    for line in sys.stdin:
        try:
            answer = time_call(json.loads(line))
        except Exception as error:
            answer = {"error": f"Chainer: {type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
