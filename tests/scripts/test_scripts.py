"""The checks and tables of the Python tools."""

from __future__ import annotations

import tempfile
import unittest
from pathlib import Path
from typing import Any

from check_layers import faults
from compare import table
from compare.programs import Line
from functions.report import Comparison, summary


def layer_faults(path: str, include: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, path)
        file.parent.mkdir(parents=True)
        file.write_text(f"#include {include}\n")
        return list(faults(Path(folder)))


def line(peer: str, workload: str, seconds: float, **fields: Any) -> Line:
    usual = dict(mode="eager", threads=2, peak_rss_mb=100, version="1", vector_isa="avx2")
    return dict(usual, peer=peer, workload=workload, seconds=seconds, check=[1.0] * 3) | fields


class LayersTest(unittest.TestCase):
    def test_allows_its_own_layer_and_earlier_ones(self) -> None:
        for include in ('"array/internal.h"', '"catena/core/shape.h"', "<fmt/core.h>"):
            self.assertEqual(layer_faults("src/array/a.cpp", include), [])

    def test_refuses_a_later_layer_however_it_is_named(self) -> None:
        for include in (
            '"io/zip.h"',
            "<catena/io/idx.h>",
            '"core/../io/zip.h"',
            '"catena/catena.h"',
        ):
            self.assertEqual(len(layer_faults("src/array/a.cpp", include)), 1, include)

    def test_keeps_public_headers_light(self) -> None:
        for include in ('"core/fail.h"', "<fmt/core.h>", "<regex>"):
            self.assertEqual(len(layer_faults("include/catena/io/a.h", include)), 1, include)

    def test_refuses_an_unknown_folder(self) -> None:
        self.assertEqual(len(layer_faults("src/misc/a.cpp", "<vector>")), 1)


class TableTest(unittest.TestCase):
    def test_takes_the_median_of_rounds_and_the_best_eager_contender(self) -> None:
        lines = [line("catena", "pinn", seconds) for seconds in (0.001, 0.002, 0.009)]
        lines += [line("torch", "pinn", 0.008), line("libtorch", "pinn", 0.005, threads=1)]
        lines += [line("jax", "pinn", 0.0001, peak_rss_mb=50)]
        report = table.report(lines)
        self.assertIn(
            "2.00 (2 threads) | 5.00 (libtorch, 1 thread) | 2.50x | 3x, **missed**", report
        )
        self.assertIn("| 100 | 50 (jax) | 2.00 | at most 0.7, **missed**", report)

    def test_counts_jax_in_the_mean_of_the_kernels(self) -> None:
        lines = [line("catena", "kernels/add", 1), line("torch", "kernels/add", 9)]
        lines += [line("catena", "kernels/exp", 1), line("torch", "kernels/exp", 8)]
        lines += [line("jax", "kernels/add", 2)]
        self.assertIn("geometric mean |  |  | 4.00x | 1.3x |", table.report(lines))

    def test_holds_a_gpu_to_its_own_targets_and_names_the_card(self) -> None:
        lines = [line("catena", "ops", 1, card="Abacus"), line("torch", "ops", 3)]
        lines += [line("catena", "bandwidth/copy", 1, bytes=4e9)]
        lines += [line("catena", "bandwidth/add", 2, bytes=6e9)]
        report = table.gpu_report(lines)
        self.assertIn("| 3.00x | 2x |", report)
        self.assertIn("| `bandwidth/add` | 3.00 | 75% | 85%, **missed** |", report)
        self.assertIn("on Abacus", report)

    def test_holds_a_plan_to_the_best_peer_of_any_kind(self) -> None:
        plan = dict(launches=9, tasks=4, arena_bytes=2048, eager_bytes=1024, compile_seconds=0.1)
        plan["plan_seconds"] = 0.05
        lines = [line("catena", "pinn", 1, mode="static", **plan), line("libtorch", "pinn", 9)]
        lines += [line("torch", "pinn", 4, mode="compile"), line("jax", "pinn", 3, mode="jit")]
        report = table.static_report(lines)
        self.assertIn("(jax, 2 threads) | 3.00x | 2x |", report)
        self.assertIn("| `pinn` | 9 | 4 | 0.050 | 0.100 | 2, **missed** | 1 |", report)

    def test_finds_checks_that_disagree_and_failed_runs(self) -> None:
        def count(workload: str, **fields: Any) -> int:
            lines = [line("catena", workload, 1, **fields), line("torch", workload, 1)]
            return len(list(table.problems(lines)))

        self.assertEqual(count("mlp", check=[1, 1, 1.0005]), 0)
        self.assertEqual(count("mlp", check=[1, 1, 1.002]), 1)
        self.assertEqual(count("tree", check=[1, 1, 1.0005]), 1)
        self.assertEqual(count("mlp", error="out of memory"), 1)
        self.assertGreater(count("mlp", check=[1, None, 1]), 0)


def answer(forward: float, both: float, gradients: Any = (4, 1)) -> Line:
    return dict(forward=forward, both=both, check=[[9, 0], gradients])


class FunctionReportTest(unittest.TestCase):
    def test_takes_the_best_thread_count_for_each_pass(self) -> None:
        comparison = Comparison("exp", [answer(1, 8), answer(2, 4)], [answer(3, 2), answer(5, 6)])
        self.assertRegex(comparison.row(), r"3\.00x \|.* 0\.50x, \*\*missed")
        self.assertEqual(list(comparison.problems()), ["exp: 0.50x, under 1x"])

    def test_lets_a_factorisation_take_twice_as_long(self) -> None:
        for seconds, count in ((1.9, 0), (2.1, 1)):
            comparison = Comparison("inv", [answer(1, seconds)], [answer(1, 1)])
            self.assertEqual(len(list(comparison.problems())), count)

    def test_finds_results_that_differ_unless_they_are_random(self) -> None:
        for gradients, count in (((4.001, 1.001), 0), ((4.1, 1), 1), ((4, -1), 1), ((None, 1), 1)):
            sides = [answer(1, 1, gradients)], [answer(1, 1)]
            self.assertEqual(len(list(Comparison("exp", *sides).problems())), count)
            self.assertEqual(list(Comparison("dropout", *sides, is_random=True).problems()), [])

    def test_leaves_a_failure_out_of_the_mean(self) -> None:
        failed = Comparison("sin", [{"error": "no binding"}], [])
        timed = [Comparison(f"f{n}", [answer(1, 1)], [answer(n, n)]) for n in (8, 2)]
        self.assertEqual(list(failed.problems()), ["sin: no binding"])
        self.assertEqual(
            list(summary([failed, *timed]))[:2],
            ["Timed 2 of 3.", "Forward: geometric mean 4.00x; lowest f2 2.00x, f8 8.00x."],
        )


if __name__ == "__main__":
    # The other files of this folder too.
    unittest.main(None, argv=["tests", "discover", "-s", str(Path(__file__).parent)])
