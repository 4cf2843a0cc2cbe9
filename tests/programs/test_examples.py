"""Runs each example for a few steps, on data that is made here."""

import json
import math
import random
import struct
import unittest
import zlib

from program_test import ProgramTest


def png(side: int, colour: tuple[int, int, int]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + bytes(colour) * side) * side)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def resnet_weights() -> bytes:
    """Small random weights under timm's keys, with a last layer that prefers class 7."""
    shapes = {"fc.weight": [10, 512]}

    def add(convolution: str, norm: str, inputs: int, outputs: int, size: int) -> None:
        shapes[f"{convolution}.weight"] = [outputs, inputs, size, size]
        for part in ("weight", "bias", "running_mean", "running_var"):
            shapes[f"{norm}.{part}"] = [outputs]

    add("conv1", "bn1", 3, 64, 7)
    for layer, width in enumerate((64, 128, 256, 512), 1):
        before = max(width // 2, 64)
        for block, part in ((0, 1), (0, 2), (1, 1), (1, 2)):
            name = f"layer{layer}.{block}"
            inputs = before if (block, part) == (0, 1) else width
            add(f"{name}.conv{part}", f"{name}.bn{part}", inputs, width, 3)
        if layer > 1:
            add(f"layer{layer}.0.downsample.0", f"layer{layer}.0.downsample.1", before, width, 1)
    shapes["fc.bias"] = [10]

    draw = random.Random(1)
    noise = struct.pack("<1009f", *(draw.gauss(0, 0.05) for _ in range(1009)))
    header, data = {}, bytearray()
    for key, shape in shapes.items():
        size = 4 * math.prod(shape)
        header[key] = {
            "dtype": "F32",
            "shape": shape,
            "data_offsets": [len(data), len(data) + size],
        }
        is_scale = len(shape) == 1 and key.endswith(("weight", "var"))
        pattern = struct.pack("<f", 1) if is_scale else noise
        data += (pattern * (size // len(pattern) + 1))[:size]
    data[-12:-8] = struct.pack("<f", 1e6)
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


class Examples(ProgramTest):
    def png_size(self, name: str) -> tuple[int, ...]:
        return struct.unpack(">II", (self.folder / "result" / name).read_bytes()[16:24])

    def put_mnist(self) -> None:
        for part, count in (("train", 600), ("t10k", 50)):
            images = b"".join(bytes([255 * (i % 2)] * 8 + [0] * 8) for i in range(count))
            labels = bytes(i % 2 for i in range(count))
            self.put(f"{part}-images-idx3-ubyte", struct.pack(">4I", 0x803, count, 4, 4) + images)
            self.put(f"{part}-labels-idx1-ubyte", struct.pack(">2I", 0x801, count) + labels)

    def test_fashion_mnist(self) -> None:
        self.program = "fashion_mnist"
        self.put_mnist()
        self.assertEqual(self.succeed("--data . --model cnn")["test_accuracy"], 1)
        self.refuse("--data absent", "absent", "--data")

    def test_ptb(self) -> None:
        self.program = "ptb"
        for part, count in (("train", 4000), ("valid", 50), ("test", 50)):
            self.put(f"ptb.{part}.txt", " one two three four\n" * count)
        result = self.succeed("--data . --epochs 1")
        self.assertLess(result["test_perplexity"], 1.5)
        self.assertEqual(self.succeed("--data . --epochs 1 --resume"), result)
        self.refuse("--data absent", "ptb.train.txt")

    def test_sentiment(self) -> None:
        self.program = "sentiment"
        for part, count in (("train", 400), ("dev", 1), ("test", 1)):
            self.put(
                f"{part}.txt", "(4 (2 A) (4 joy))\r\n(0 (2 a) (0 (0 dull) (2 é\u00a0x)))\n" * count
            )
        self.assertEqual(self.succeed("--data . --epochs 4")["test_accuracy"], 1)
        self.put("dev.txt", "(4 (2 a) (4 joy))\n(7 bad)\n")
        self.refuse("--data .", "dev.txt, line 2", "label")

    def test_pinn(self) -> None:
        self.program = "pinn"
        # At first the solution is its initial condition, and at the edges it stays 0.
        xs = [-1.0, -0.5, 0.25, 1.0]
        self.put_npz("known.npz", x=xs, t=[0.0], u=[[-math.sin(math.pi * x)] for x in xs])
        result = self.succeed("--data known.npz --points 50 --adam 1 --lbfgs 1")
        self.assertLess(result["relative_l2_error"], 1e-9)
        log = (self.folder / "result/log.jsonl").read_text().splitlines()
        adam, lbfgs = (json.loads(line)["main/loss"] for line in log)
        self.assertLess(lbfgs, adam / 10)
        self.assertEqual(self.png_size("solution.png"), (600, 512))

    def test_gpt(self) -> None:
        self.program = "gpt"
        self.put("text.txt", "to be, or not. " * 100)
        self.assertLess(
            self.succeed("--data text.txt --updates 50 --sample 70")["validation_loss"], 0.3
        )
        self.assertIn("or not", self.said)

    def test_maml(self) -> None:
        self.program = "maml"
        result = self.succeed("--updates 500")
        self.assertLess(result["second_order_mse"], 3)  # predicting 0 gives 4.2
        self.assertNotEqual(result["second_order_mse"], result["first_order_mse"])
        self.assertRegex(self.said, "second order (beat|did not beat)")

    def test_vae(self) -> None:
        self.program = "vae"
        self.put_mnist()
        self.assertLess(self.succeed("--data . --epochs 8")["test_loss"], 8)  # 11 for a guess
        self.assertEqual(self.png_size("samples.png"), (64, 32))

    def test_resnet(self) -> None:
        self.program = "resnet"
        self.put("timm.safetensors", resnet_weights())
        for shade in range(10):
            self.put(f"photos/blue/{shade}.png", png(40, (0, shade, 200)))
            self.put(f"photos/red/{shade}.png", png(40, (200, shade, 0)))
        classify = "--size 32 --image photos/red/0.png --weights"
        self.assertEqual(self.succeed(f"{classify} timm.safetensors")["class"], 7)
        tuned = self.succeed("--size 32 --weights timm.safetensors --fine-tune photos --epochs 25")
        self.assertEqual(tuned["validation_accuracy"], 1)
        self.assertRegex(self.output(f"{classify} result/model.safetensors"), "^ *[0-9.]+%  1 red")
        self.refuse(f"{classify} nobody/nothing", "hf download nobody/nothing")


if __name__ == "__main__":
    unittest.main()
