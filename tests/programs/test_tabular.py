"""Runs the tabular example on generated tables."""

import csv
import random
import unittest

from program_test import ProgramTest

Row = dict[str, str]


def houses(count: int, seed: int) -> list[Row]:
    """The price follows from the size and the city, and the kind from the price."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        size, city = draw.uniform(20, 200), draw.choice(["Köln", "Oslo", "=Paris, FR"])
        price = 1000 * size + (60000 if city == "Oslo" else 0)
        rows.append({
            "id": str(number),
            "size": f"{size:.1f}",
            "age": draw.choice(["", "3", "17.5", "40"]),
            "city": city,
            "price": f"{price:.0f}",
            "kind": "flat" if price < 100000 else "house" if price < 170000 else "-1",
        })  # fmt: skip
    return rows


class Tabular(ProgramTest):
    program = "tabular"

    def setUp(self) -> None:
        super().setUp()
        self.rows = houses(300, 1)
        self.write("train.csv", self.rows)

    def write(self, name: str, rows: list[Row], columns: str = "", header: bool = True) -> None:
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns.split() or list(rows[0]), extrasaction="ignore")
            if header:
                writer.writeheader()
            writer.writerows(rows)

    def predictions(self, column: str) -> list[str]:
        with (self.folder / "result/predictions.csv").open(encoding="utf-8", newline="") as file:
            return [row[column] for row in csv.DictReader(file)]

    def test_classifies_new_rows_from_the_model_file_alone(self) -> None:
        self.rows[4]["kind"] = ""
        self.write("train.csv", self.rows)
        result = self.succeed("train.csv --label KIND --ignore price --model m.npz --out run")
        self.assertEqual(result["classes"], ["-1", "flat", "house"])
        self.assertEqual(result["training_rows"] + result["validation_rows"], 299)
        self.assertRegex(self.said, "without a label.*line 6")
        self.assertRegex(self.said, 'left out as ids.*"id"')

        new = houses(100, 2)
        self.write("new.csv", new, "city age size")
        self.assertEqual(self.succeed("--model m.npz --predict new.csv")["predicted_rows"], 100)
        got = self.predictions("predicted kind")
        self.assertGreaterEqual(sum(a == b["kind"] for a, b in zip(got, new)), 90)
        self.assertEqual(set(self.predictions("city")), {"Köln", "Oslo", "'=Paris, FR"})

        self.write("bare.csv", new, "id size age city price", header=False)
        self.succeed("--model m.npz --predict bare.csv")
        self.assertEqual(self.predictions("predicted kind"), got)
        self.write("none.csv", [], "city age size")
        self.assertEqual(self.succeed("--model m.npz --predict none.csv")["predicted_rows"], 0)
        self.write("short.csv", new, "city age")
        self.refuse("--model m.npz --predict short.csv", "short.csv", 'no column "size"')

    def test_regresses_and_keeps_the_best_model(self) -> None:
        new = houses(50, 2)
        self.write("new.csv", new)
        result = self.succeed(
            "train.csv --label price --ignore kind --patience 5 --predict new.csv"
        )
        self.assertEqual(result["task"], "regression")
        self.assertLess(result["validation_rmse"], 4000)
        got = self.predictions("predicted price")
        for price, row in zip(got, new):
            self.assertAlmostEqual(float(price), float(row["price"]), delta=12000)
        # It stopped five epochs after its best, so a run that ends there gives the same model.
        best = result["epochs"] - 5
        self.succeed(f"train.csv --label price --ignore kind --epochs {best} --predict new.csv")
        self.assertEqual(self.predictions("predicted price"), got)

    def test_a_resumed_run_and_another_way_of_saving_give_the_same_model(self) -> None:
        whole = self.succeed("train.csv --label kind --epochs 6 --predict train.csv")
        want = self.predictions("probability")
        self.succeed("train.csv --label kind --epochs 3")
        self.refuse("train.csv --label kind --seed 1 --resume", "table_flags_and_seed")
        resumed = self.succeed("train.csv --label kind --epochs 6 --predict train.csv --resume")
        self.assertEqual((resumed, self.predictions("probability")), (whole, want))

        lines = ["Häuser;;;;;", "", "Id;Size;Age;City;Price;Kind"]
        lines += [";".join(row.values()).replace(".", ",") for row in self.rows]
        (self.folder / "excel.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
        self.refuse("excel.csv --label kind", "line 1", "--encoding")
        self.succeed("excel.csv --label kind --epochs 6 --encoding windows-1252")
        self.succeed("--predict train.csv")
        self.assertEqual(self.predictions("probability"), want)

    def test_new_rows_are_read_as_they_were_meant(self) -> None:
        self.rows[0]["size"] = "-999"
        self.write("train.csv", self.rows)
        self.put("titled.csv", "Houses\nsold\n" + (self.folder / "train.csv").read_text("utf-8"))
        train = "titled.csv --skip 2 --missing=-999 --label price --ignore kind --epochs 2"
        self.assertEqual(self.succeed(f"{train} --predict train.csv")["predicted_rows"], 300)
        want = self.predictions("predicted price")
        self.succeed("--predict train.csv")
        self.assertEqual(self.predictions("predicted price"), want)
        self.assertEqual(self.predictions("size")[0], "-999")

        self.put("new.csv", "size,age,city\n50,3,Oslo\n5000,3,Bergen\n")
        self.succeed("--predict new.csv")
        self.assertRegex(self.said, '"size" that are far.*"5000" on line 3')
        self.assertRegex(self.said, '"city" that the model does not know.*"Bergen" on line 3')
        first = (self.folder / "result/model.npz").read_bytes()
        self.put("codes.csv", "x,code\n" + "1,1.1\n2,1.10\n3,1.2\n" * 9)
        self.succeed("codes.csv --label code --task classification --epochs 1")
        self.assertIn('"1.1" and "1.10"', self.said)
        self.assertEqual((self.folder / "result/earlier_1/model.npz").read_bytes(), first)

    def test_refusals(self) -> None:
        self.refuse("", "--label")
        self.refuse("train.csv", "--label")
        self.refuse("train.csv --label colour", '"colour"', '"kind"')
        self.refuse("train.csv --label kind --task regression", "is not a number")
        self.refuse("train.csv --label kind --model ./train.csv", "overwritten")
        self.refuse("--predict train.csv --output train.csv", "overwritten")
        self.refuse("--predict train.csv", "model.npz")
        self.rows[7]["size"] = "about 50"
        self.write("train.csv", self.rows)
        self.refuse("train.csv --label kind", '"about 50" on line 9', "--drop-lines 9")
        self.succeed("train.csv --label kind --epochs 1 --drop-lines 9")


if __name__ == "__main__":
    unittest.main()
