"""From the programs' JSON lines to the table of ratios."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compare.programs import Line

# The best eager peer's time over Catena's.
TARGETS = {
    "ops": 20.0,
    "dnc_small": 10.0,
    "tree": 8.0,
    "pinn": 3.0,
    "dnc": 2.0,
    "mlp": 1.2,
    "resnet18": 1.05,
    "lstm": 1.1,
    "gpt": 1.1,
    "kernels": 0.9,  # each of them
}
KERNELS_MEAN_TARGET = 1.3
LARGE_WORKLOADS = ("mlp", "resnet18", "lstm", "gpt")
GPU_TARGETS = dict.fromkeys(TARGETS, 2.0) | dict.fromkeys(LARGE_WORKLOADS, 1.0) | {"kernels": 0.95}
# The best peer of any kind.
STATIC_TARGETS = {
    "ops": 1.5,
    "dnc_small": 2,
    "pinn": 2,
    "dnc": 2,
    "dnc_link": 4,
    "mlp": 1.2,
    "resnet18": 1.15,
    "lstm": 1.15,
    "gpt": 1.2,
}
STATIC_GPU_TARGETS = (
    dict.fromkeys(STATIC_TARGETS, 1.5) | dict.fromkeys(LARGE_WORKLOADS, 1.05) | {"dnc_link": 3}
)
# Chainer's time over that of the same Python program on Catena.
PYTHON_TARGETS = {
    "ops": 40.0,
    "dnc_small": 20.0,
    "pinn": 12.0,
    "tree": 10.0,
    "dnc": 6.0,
    "resnet18": 4.0,
    "mlp": 2.0,
}
READY_SECONDS_TARGET = 0.3
# Of the bytes a second of a copy on the device.
BANDWIDTH_TARGET = 0.85
MEMORY_TARGET = 0.7

# These losses move so little that only a finer check tells two models apart.
FINE_CHECKS = ("tree", "dnc", "dnc_link", "dnc_small", "lstm")


def grouped(lines: Iterable[Line], *keys: str) -> list[list[Line]]:
    groups = defaultdict(list)
    for line in lines:
        groups[tuple(line[key] for key in keys)].append(line)
    return list(groups.values())


def label(line: Line) -> str:
    mode = "" if line["mode"] in ("eager", "static", "jit") else f" {line['mode']}"
    return f"{line['peer']}{mode}, {line['threads']} thread{'s' * (line['threads'] > 1)}"


def problems(lines: list[Line]) -> Iterator[str]:
    """Failed runs, and checks that differ from Catena's."""
    for line in lines:
        if "error" in line:
            yield f"{line['workload']}: {label(line)} failed: {line['error']}"
    for group in grouped(without_errors(lines), "workload"):
        first = min(group, key=lambda line: line["peer"] != "catena")
        tolerance = 1e-5 if first["workload"] in FINE_CHECKS else 1e-3
        for line in group:
            pairs = zip(first["check"], line["check"])
            if not all(
                None not in pair and math.isclose(*pair, rel_tol=tolerance) for pair in pairs
            ):
                yield (
                    f"{line['workload']}: the check of {label(line)} is {line['check']}, "
                    f"but that of {label(first)} is {first['check']}"
                )


def fastest(lines: Iterable[Line]) -> Line | None:
    """The best mode and thread count, each judged by the median of its rounds."""
    contenders = [
        dict(rounds[0], seconds=statistics.median(line["seconds"] for line in rounds))
        for rounds in grouped(lines, "peer", "mode", "threads")
    ]
    return min(contenders, key=lambda line: line["seconds"], default=None)


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def header(*names: str) -> list[str]:
    return [row(*names), row(*["---"] * len(names))]


def digits(value: float) -> str:
    """Three significant digits, never with an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def verdict(target: str, met: bool) -> str:
    return target if met else f"{target}, **missed**"


def time_table(lines: list[Line], targets: dict[str, float]) -> list[str]:
    rows = header("Workload", "Catena, ms", "Best peer, ms", "Ratio", "Target")
    kernel_ratios = []
    for group in grouped(lines, "workload"):
        name = group[0]["workload"]
        family = name.partition("/")[0]
        ours = fastest(line for line in group if line["peer"] == "catena")
        counts_jax = family == "kernels" or (ours is not None and ours["mode"] == "static")
        rivals = ["chainer", "libtorch", "torch", *(["jax"] if counts_jax else [])]
        theirs = fastest(line for line in group if line["peer"] in rivals)
        if not ours or not theirs:
            continue
        ratio, target = theirs["seconds"] / ours["seconds"], targets[family]
        times = [f"{digits(each['seconds'] * 1e3)} ({label(each)})" for each in (ours, theirs)]
        times[0] = times[0].replace("catena, ", "")
        rows.append(
            row(f"`{name}`", *times, f"{digits(ratio)}x", verdict(f"{target:g}x", ratio >= target))
        )
        if family == "kernels":
            kernel_ratios.append(ratio)
    if kernel_ratios and targets is TARGETS:
        mean = statistics.geometric_mean(kernel_ratios)
        target_cell = verdict(f"{KERNELS_MEAN_TARGET}x", mean >= KERNELS_MEAN_TARGET)
        rows.append(row("`kernels`, geometric mean", "", "", f"{digits(mean)}x", target_cell))
    return rows


def memory_table(lines: list[Line]) -> list[str]:
    """Catena's highest peak against the lowest of any peer, mode and thread count."""
    rows = header("Workload", "Catena, MiB", "Leanest peer, MiB", "Ratio", "Target")
    # The kernels share a process.
    families = [dict(line, workload=line["workload"].partition("/")[0]) for line in lines]
    for group in grouped(families, "workload"):
        peaks = [
            max(runs, key=lambda line: line["peak_rss_mb"])
            for runs in grouped(group, "peer", "mode", "threads")
        ]
        ours = max((p["peak_rss_mb"] for p in peaks if p["peer"] == "catena"), default=None)
        others = [p for p in peaks if p["peer"] != "catena"]
        if ours is None or not others:
            continue
        leanest = min(others, key=lambda line: line["peak_rss_mb"])
        ratio = ours / leanest["peak_rss_mb"]
        theirs = f"{leanest['peak_rss_mb']} ({leanest['peer']})"
        target = verdict(f"at most {MEMORY_TARGET}", ratio <= MEMORY_TARGET)
        rows.append(row(f"`{group[0]['workload']}`", ours, theirs, f"{ratio:.2f}", target))
    return rows


def without_errors(lines: list[Line]) -> list[Line]:
    return [line for line in lines if "error" not in line]


def footer(lines: list[Line]) -> str:
    def listed(texts: Iterable[str]) -> str:
        return ", ".join(sorted(set(texts)))

    versions = listed(f"{line['peer']} {line['version']}" for line in lines)
    if cards := listed(line["card"] for line in lines if "card" in line):
        return f"{versions}, with TF32, on {cards}."
    isas = listed(line["vector_isa"] for line in lines if "vector_isa" in line)
    return f"{versions}. Catena's kernels: {isas}." if isas else f"{versions}."


def report(lines: list[Line]) -> str:
    """Markdown."""
    timed = without_errors(lines)
    return "\n".join([*time_table(timed, TARGETS), "", *memory_table(timed), "", footer(timed)])


def plan_table(lines: list[Line]) -> list[str]:
    names = ("Launches", "Tasks", "Planning, s", "Ready, s", "Arena, KiB", "Eager peak, KiB")
    rows = header("Workload", *names)
    for runs in grouped((line for line in lines if line["peer"] == "catena"), "workload"):
        ready = statistics.median(line["compile_seconds"] for line in runs)
        plan = max(runs, key=lambda line: line["arena_bytes"])
        arena, eager = plan["arena_bytes"], plan["eager_bytes"]
        planning = statistics.median(line["plan_seconds"] for line in runs)
        cells = [f"{planning:.3f}", verdict(f"{ready:.3f}", ready <= READY_SECONDS_TARGET)]
        cells += [verdict(f"{arena / 1024:,.0f}", arena <= eager), f"{eager / 1024:,.0f}"]
        rows.append(row(f"`{plan['workload']}`", plan["launches"], plan["tasks"], *cells))
    return rows


def static_report(lines: list[Line]) -> str:
    """Markdown."""
    timed = without_errors(lines)
    targets = STATIC_GPU_TARGETS if any("card" in line for line in timed) else STATIC_TARGETS
    return "\n".join([*time_table(timed, targets), "", *plan_table(timed), "", footer(timed)])


def python_report(lines: list[Line]) -> str:
    """Markdown."""
    timed = without_errors(lines)
    return "\n".join([*time_table(timed, PYTHON_TARGETS), "", footer(timed)])


def bandwidth_table(lines: list[Line]) -> list[str]:
    best = [fastest(group) for group in grouped(lines, "workload") if "bytes" in group[0]]
    rates = {line["workload"]: line["bytes"] / line["seconds"] for line in best if line}
    rows = header("Kernel", "GB/s", "Share of a copy", "Target")
    for name, rate in rates.items():
        share = rate / rates["bandwidth/copy"]
        target = verdict(f"{BANDWIDTH_TARGET:.0%}", share >= BANDWIDTH_TARGET)
        rows.append(row(f"`{name}`", digits(rate / 1e9), f"{share:.0%}", target))
    return rows if rates else []


def gpu_report(lines: list[Line]) -> str:
    """Markdown."""
    timed = without_errors(lines)
    tables = [*time_table(timed, GPU_TARGETS), "", *bandwidth_table(timed)]
    return "\n".join([*tables, "", footer(timed)])
