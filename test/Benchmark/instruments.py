# RUN: env PYTHONPATH=%source_dir %python "%s"
"""Tests what the benchmark judges and measures with."""

import tempfile
import unittest
from pathlib import Path

import numpy as np

from benchmarks.harness import Harness, load_library
from benchmarks.layers import Layer, load_layers, square_pool
from benchmarks.options import ROOT
from benchmarks.report import Section, replace_blocks
from benchmarks.timing import race
from benchmarks.workload import Workload, compute_reference


def reference(op, element, rows):
    data = np.array(rows)[None, :, :, None]
    layer = Layer(op, op, element, "nhwc", data.shape, (2, 2), (2, 2), "same")
    return [result[0, :, :, 0].tolist() for result in compute_reference(layer, data)]


class Reference(unittest.TestCase):
    def test_padding_is_not_counted(self):
        rows = [[1, 2, -3], [3, 4, -4]]
        self.assertEqual(reference("max", "f32", rows), [[[4, -3]]])
        self.assertEqual(reference("avg", "f32", rows), [[[2.5, -3.5]]])
        self.assertEqual(reference("l2", "f32", rows), [[[7.5**0.5, 12.5**0.5]]])

    def test_codes_round_away_from_zero(self):
        self.assertEqual(reference("avg", "i8", [[1, 2, -3], [3, 4, -4]]), [[[3, -4]]])

    def test_first_maximum_wins(self):
        results = reference("max-indices", "f32", [[1, 5, 0], [5, 5, 2]])
        self.assertEqual(results, [[[5, 2]], [[1, 5]]])

    def test_one_wrong_or_unwritten_result_is_found(self):
        work = Workload(square_pool("avg", "nchw", (1, 2, 5, 5), 3, 1))
        work.outputs[0][...] = compute_reference(work.layer, work.input)[0]
        self.assertIsNone(work.find_mismatch(work.outputs, is_peer=False))
        work.outputs[0][0, 1, 4, 2] += 1e-4
        mismatch = work.find_mismatch(work.outputs, is_peer=False)
        self.assertRegex(mismatch, r"^1 of 50 .* at \[0, 1, 4, 2\]")
        work.spoil_outputs()
        self.assertRegex(work.find_mismatch(work.outputs, is_peer=True), "^50 of 50")


class Native(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.harness = Harness(self.scratch)

    def test_floor_touches_every_byte(self):
        shape = (1, 37, 23, 3)
        work = Workload(Layer("", "max-indices", "u8", "nhwc", shape, (2, 2), (2, 2)))

        def run_over(floor, old):
            for output in work.outputs:
                output.view(np.uint8).fill(old)
            return b"".join(map(bytes, floor.run()))

        for floor in self.harness.floors(work):
            before = run_over(floor, 0)
            self.assertEqual(run_over(floor, 255), before)
            for index in range(work.input.size):
                work.input.flat[index] ^= 1
                self.assertNotEqual(run_over(floor, 0), before, index)
                work.input.flat[index] ^= 1

    def test_stack_gauge(self):
        source = self.scratch / "deep.c"
        source.write_text(
            "int deep(int i) { volatile char a[50000]; return a[i] = 0; }"
        )
        library = load_library(self.scratch / "deep.so", source)
        depth = self.harness.bind([(library.deep, 0)], []).measure_stack()
        self.assertAlmostEqual(depth, 50000, delta=512)


class Figures(unittest.TestCase):
    def test_race_ignores_spikes_and_takes_the_best_variant(self):
        class Simulated:
            def __init__(self, cost):
                self.cost, self.calls = cost, 0

            def time(self, repeats):
                self.calls += 1
                return self.cost * repeats * (1 if self.calls % 3 == 0 else 9)

        contenders = {"a": [Simulated(7), Simulated(2)], "b": [Simulated(50)], "c": []}
        self.assertEqual(race(contenders, 0.05), {"a": 2, "b": 50})

    def test_goals(self):
        section = Section("", [])
        section.aim_mean("", [2, 8], at_least=3.9)
        section.aim_all("", [2, 8], at_least=3.9)
        section.aim_all("", [2, 8], at_most=8)
        section.aim_mean("", [2, 8], at_most=3.9)
        outcomes = [(round(goal.measured, 9), goal.met) for goal in section.goals]
        self.assertEqual(outcomes, [(4, True), (2, False), (8, True), (4, False)])

    def test_only_the_named_block_is_replaced(self):
        page = "a<!-- begin x -->1<!-- end x -->b<!-- begin y -->2<!-- end y -->"
        self.assertEqual(replace_blocks(page, {"x": "3"}), page.replace("1", "\n3\n"))
        self.assertRaisesRegex(ValueError, "begin z", replace_blocks, page, {"z": ""})

    def test_layer_names_are_unique(self):
        names = [layer.name for layer in load_layers(ROOT / "benchmarks/layers.json")]
        self.assertEqual(len(names), len(set(names)))


unittest.main()
