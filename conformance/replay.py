#!/usr/bin/env python3
"""Replays recorded cases through a Chainer-style Python package.

Prints every failing case, then "passed X of Y". Needs only NumPy and that package.
The recorder evaluates its cases with the run_* functions of this file.
"""

from __future__ import annotations

import argparse
import contextlib
import gzip
import importlib
import json
import operator
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

Case = dict[str, Any]
Results = dict[str, Any]

RESULT_KEYS = {
    "function": ("outputs", "inputs", "after", "gx", "gx2", "ggy"),
    "link": ("params", "initial", "steps", "grads"),
    "optimizer": ("hyperparameters", "steps", "state"),
}
STEP_RESULT_KEYS = ("outputs", "persistent", "gx", "params", "t")
GRADIENT_KEYS = ("gx", "gx2", "ggy", "grads")


def is_array(value: Any) -> bool:
    return isinstance(value, dict) and "dtype" in value and "data" in value


def load(array: dict[str, Any]) -> np.ndarray:
    if isinstance(array["data"], str):
        return np.load(array["data"])
    data = [float(v) if isinstance(v, str) else v for v in array["data"]]
    return np.array(data, array["dtype"]).reshape(array["shape"])


def fresh(value: Any) -> Any:
    """A new NumPy copy of a recorded array, a Variable or an array. None stays None."""
    if value is None:
        return None
    return load(value) if is_array(value) else np.array(getattr(value, "array", value))


def flatten(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    return [] if value is None else [value]


def has_input(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(has_input, value))
    return isinstance(value, dict) and "input" in value


def build(api: ModuleType, template: Any, xs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """The Python value that an argument template stands for."""

    def part(item: Any) -> Any:
        return build(api, item, xs, outputs)

    if isinstance(template, list):
        return (list if has_input(template) else tuple)(map(part, template))
    if is_array(template):
        return load(template)
    if not isinstance(template, dict):
        return template
    ((kind, detail),) = template.items()
    if kind == "coo":
        values, *layout = (part(detail[key]) for key in ("values", "row", "col", "shape"))
        matrix = api.utils.CooMatrix(values.array, *layout)
        matrix.data = values
        return matrix
    makers: dict[str, Callable[[], Any]] = {
        "input": lambda: xs[detail],
        "output": lambda: outputs[detail[0]][detail[1]],
        "slice": lambda: slice(*detail),
        "ellipsis": lambda: Ellipsis,
        "function": lambda: getattr(api.functions, detail),
        "sampler": lambda: load(detail).reshape,
        "link": lambda: invoke(api, getattr(api.links, detail["name"]), detail)[0],
    }
    return makers[kind]()


def arguments(
    api: ModuleType, call: Case, xs: Sequence[Any] = (), outputs: Sequence[Any] = ()
) -> tuple[list[Any], dict[str, Any]]:
    args = [build(api, t, xs, outputs) for t in call.get("args", [])]
    return args, {name: build(api, t, xs, outputs) for name, t in call.get("kwargs", {}).items()}


def invoke(
    api: ModuleType,
    function: Callable[..., Any],
    call: Case,
    xs: Sequence[Any] = (),
    outputs: Sequence[Any] = (),
) -> tuple[Any, dict[str, Any]]:
    """The result of a call, and its keyword arguments as it left them."""
    args, kwargs = arguments(api, call, xs, outputs)
    with contextlib.ExitStack() as stack:
        for name, value in call.get("config", {}).items():
            stack.enter_context(api.using_config(name, value))
        return function(*args, **kwargs), kwargs


def variables(api: ModuleType, arrays: Iterable[Any]) -> list[Any]:
    return [api.Variable(a, requires_grad=a.dtype.kind == "f") for a in map(fresh, arrays)]


def weighted_sums(api: ModuleType, ys: Iterable[Any], weights: Iterable[Any]) -> list[Any]:
    return [
        api.functions.sum(y * weight)
        for y, weight in zip(ys, weights)
        if weight is not None and isinstance(y, api.Variable) and y.requires_grad
    ]


def gradients(api: ModuleType, losses: list[Any], xs: list[Any], again: bool) -> list[Any]:
    live = [x for x in xs if x is not None and x.requires_grad]
    gs = api.grad(losses, live, enable_double_backprop=again) if losses and live else []
    found = {id(x): g for x, g in zip(live, gs)}
    return [found.get(id(x)) for x in xs]


def find_function(api: ModuleType, name: str) -> Any:
    if name.startswith("operator_"):
        return getattr(operator, name.removeprefix("operator_"))
    return getattr(api.functions, name)


def run_function(api: ModuleType, case: Case) -> Results:
    xs = variables(api, case["inputs"])
    result, kwargs = invoke(api, find_function(api, case["name"]), case, xs)
    ys = flatten(result)
    results: Results = {"outputs": [fresh(y) for y in ys]}
    if "after" in case:
        results["after"] = {name: kwargs[name] for name in case["after"]}
    if "gy" in case:
        gy = [None if g is None else api.Variable(fresh(g)) for g in case["gy"]]
        gx = gradients(api, weighted_sums(api, ys, gy), xs, "ggx" in case)
        results["gx"] = [fresh(g) for g in gx]
        if "ggx" in case:
            losses = weighted_sums(api, gx, map(fresh, case["ggx"]))
            second = [fresh(g) for g in gradients(api, losses, xs + gy, False)]
            results["gx2"], results["ggy"] = second[: len(xs)], second[len(xs) :]
    results["inputs"] = [fresh(x) for x in xs]  # a call must leave its inputs alone
    return results


def owner(link: Any, path: str) -> tuple[Any, str]:
    """The link that holds a path's last name, and that name."""
    *names, leaf = path.strip("/").split("/")
    for name in names:
        link = link[int(name)] if name.isdigit() else getattr(link, name)
    return link, leaf


def make_link(api: ModuleType, case: Case) -> Any:
    link = invoke(api, getattr(api.links, case["name"]), case)[0]
    if case.get("lazy"):
        first = case["steps"][0]
        invoke(api, link, first, variables(api, first["inputs"]))
        if hasattr(link, "reset_state"):
            link.reset_state()
    return link


def run_link(api: ModuleType, case: Case) -> Results:
    with api.using_config("dtype", np.dtype(case["dtype"])):
        link = make_link(api, case)
        params = dict(link.namedparams())
        persistent = case.get("persistent", {})

        def members(paths: Iterable[str]) -> dict[str, Any]:
            return {p: fresh(params[p] if p in params else getattr(*owner(link, p))) for p in paths}

        results: Results = {"params": {}, "steps": [], "initial": members(case.get("initial", {}))}
        for path, param in params.items():
            value = fresh(case["params"][path])
            assert (param.shape, param.dtype) == (value.shape, value.dtype), f"kind of {path}"
            param.array = results["params"][path] = value
        for path, recorded in persistent.items():
            value = fresh(recorded)
            setattr(*owner(link, path), value if value.ndim else value.item())
        link.cleargrads()

        inputs, losses = [], []
        outputs: list[list[Any]] = []
        for step in case["steps"]:
            inputs.append(variables(api, step["inputs"]))
            method = getattr(link, step["method"]) if "method" in step else link
            ys = flatten(invoke(api, method, step, inputs[-1], outputs)[0])
            outputs.append(ys)
            results["steps"].append(
                {"outputs": [fresh(y) for y in ys], "persistent": members(persistent)}
            )
            losses += weighted_sums(api, ys, map(fresh, step.get("gy", [])))
        if losses:
            sum(losses[1:], losses[0]).backward()
        for step, xs in zip(results["steps"], inputs):
            step["gx"] = [fresh(x.grad) for x in xs]
        results["grads"] = {path: fresh(param.grad) for path, param in params.items()}
    return results


def set_up_optimizer(api: ModuleType, optimizer: Any, params: dict[str, Any], case: Case) -> None:
    if case.get("fp32_update"):
        optimizer.use_fp32_update()
    for hook in case.get("hooks", []):
        target = params[hook["param"]].update_rule if "param" in hook else optimizer
        target.add_hook(invoke(api, getattr(api.optimizer_hooks, hook["name"]), hook)[0])
    for param, own in case.get("param_hyperparameters", {}).items():
        for name, value in own.items():
            setattr(params[param].update_rule.hyperparam, name, value)
    for param in case.get("frozen", []):
        params[param].update_rule.enabled = False


def run_optimizer(api: ModuleType, case: Case) -> Results:
    params = {name: api.Parameter(fresh(value)) for name, value in case["params"].items()}
    link = api.Link()
    with link.init_scope():
        for name, param in params.items():
            setattr(link, name, param)
    optimizer = invoke(api, getattr(api.optimizers, case["name"]), case)[0]
    optimizer.setup(link)
    settings = {k: getattr(optimizer.hyperparam, k) for k in case.get("hyperparameters", {})}
    set_up_optimizer(api, optimizer, params, case)

    steps = []
    for step in case["steps"]:
        for name, value in step.get("set", {}).items():
            setattr(optimizer, name, value)
        for name, param in params.items():
            param.grad = fresh(step["grads"][name])
        optimizer.update()
        steps.append({"params": {k: fresh(p) for k, p in params.items()}, "t": optimizer.t})
    state = {
        name: {key: fresh(value) for key, value in (param.update_rule.state or {}).items()}
        for name, param in params.items()
    }
    return {"hyperparameters": settings, "steps": steps, "state": state}


def run(api: ModuleType, case: Case) -> Results:
    runners = {"function": run_function, "link": run_link, "optimizer": run_optimizer}
    return runners[case["kind"]](api, case)


def compare_arrays(want: np.ndarray, got: Any, tolerance: dict[str, Any], where: str) -> None:
    assert got is not None, f"{where}: missing"
    assert got.shape == want.shape, f"{where}: shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"{where}: dtype {got.dtype}, expected {want.dtype}"
    if want.dtype.kind == "f":
        same = np.isclose(got.astype("d"), want.astype("d"), equal_nan=True, **tolerance)
    else:
        same = got == want
    assert np.all(same), f"{where}: {want.size - np.sum(same)} of {want.size} values differ"


def compare(
    want: Any, got: Any, tolerance: dict[str, Any], where: str = "", gradient: bool = False
) -> None:
    """Raises AssertionError at the first difference. An absent gradient equals zeros."""
    if want is None:
        assert got is None or not np.any(got), f"{where}: expected no gradient"
    elif is_array(want):
        want = load(want)
        got = np.zeros_like(want) if got is None and gradient else got
        compare_arrays(want, got, tolerance, where)
    elif isinstance(want, list):
        assert len(got) == len(want), f"{where}: {len(got)} items, expected {len(want)}"
        for i, item in enumerate(want):
            if where == "steps":
                item = {key: item[key] for key in STEP_RESULT_KEYS if key in item}
            compare(item, got[i], tolerance, f"{where}[{i}]", gradient)
    elif isinstance(want, dict):
        for key, item in want.items():
            assert key in got, f"{where}: no {key}"
            inner = f"{where} {key}".strip()
            compare(item, got[key], tolerance, inner, gradient or key in GRADIENT_KEYS)
    else:
        assert want == got, f"{where}: {got!r}, expected {want!r}"


def check_refusal(api: ModuleType, case: Case) -> None:
    function, xs = find_function(api, case["name"]), variables(api, case["inputs"])
    try:
        for y in flatten(invoke(api, function, case, xs)[0]):
            fresh(y)
    except (AttributeError, NameError, ImportError, NotImplementedError) as error:
        if type(error).__name__ != case["raises"]:
            raise  # an unwritten function is not a refusal
    except Exception:
        pass
    else:
        raise AssertionError(f"accepted, but must be refused: {case['error']}")


def check(api: ModuleType, case: Case) -> None:
    if "error" in case:
        check_refusal(api, case)
    else:
        want = {key: case[key] for key in RESULT_KEYS[case["kind"]] if key in case}
        compare(want, run(api, case), case["tolerance"])


def read_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.rglob("*.jsonl*")):
        with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
            yield from map(json.loads, lines)


def import_api(name: str) -> ModuleType:
    api = importlib.import_module(name)
    for part in ("functions", "links", "optimizers", "optimizer_hooks", "utils"):
        with contextlib.suppress(ImportError):
            importlib.import_module(f"{name}.{part}")
    return api


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="regular expression on case ids")
    parser.add_argument("--skip-corrected", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    api = import_api(options.module)

    passed = total = 0
    for case in read_cases(options.folder):
        corrected = "corrected" in case
        if not re.search(options.only, case["id"]) or (corrected and options.skip_corrected):
            continue
        total += 1
        try:
            check(api, case)
            passed += 1
        except Exception as error:
            reason = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
            print(f"FAIL {case['id']}{' [corrected]' * corrected} {reason}", flush=True)
    print(f"passed {passed} of {total}")
    return 0 if 0 < passed == total else 1


if __name__ == "__main__":
    sys.exit(main())
