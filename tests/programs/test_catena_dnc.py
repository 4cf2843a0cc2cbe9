"""Runs catena-dnc on generated data."""

import json
import random
import shutil
import unittest
from pathlib import Path

from program_test import ProgramTest

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = "--hidden 24 --width 8 --rows 8 --embedding 8"


def stories(count: int, seed: int) -> str:
    draw = random.Random(seed)
    text = ""
    for _ in range(count):
        name, place = draw.choice(["Mary", "John"]), draw.choice(["garden", "office", "<hall>"])
        text += f"1 {name} went to the {place}.\n2 Where is {name}? \t{place}\t1\n"
    return text


class CatenaDnc(ProgramTest):
    program = "catena-dnc"

    def test_learns_to_copy_and_scores_the_saved_model(self) -> None:
        trained = self.succeed("train copy --test-length 3 --test-rows 0 --updates 1500")
        self.assertGreater(trained["bit_accuracy"], 0.98)
        self.assertRegex(self.said, r"target +output\n([#.]{3} +[#.]{3}\n){8}")
        log = (self.folder / "result/log.jsonl").read_text().splitlines()
        self.assertEqual([json.loads(log[at])["main/lesson"] for at in (0, -1)], [8, 10])
        self.assertEqual(self.succeed("eval result")["test_loss"], trained["test_loss"])
        self.assertEqual(self.succeed("eval result/model.npz --length 5 --rows 9")["rows"], 9)
        self.refuse("ask result Where?", "knows no words")

    def test_every_generated_task_trains_and_is_drawn(self) -> None:
        variants = {
            "copy": "--controller feed-forward --layers 2 --links sparse --sparse-links 3",
            "repeat-copy": "--masking --deallocation",
            "recall": "--links none --bidirectional --dropout 0.1",
            "graph": "--links dense",
        }
        for task, flags in variants.items():
            size = "--hidden 8 --width 4 --rows 6 --test-rows 7 --length 2 --test-length 2"
            result = self.succeed(f"train {task} --updates 2 {size} {flags}")
            self.assertLess(result["test_loss"], 3)
            self.output("inspect result -o page.html")
            page = (self.folder / "page.html").read_text()
            for title in ("Write weighting", "Read weighting", "Usage", "Gates"):
                self.assertIn(title, page)
            self.assertEqual("Read modes" in page, task != "recall")

    def test_answers_questions(self) -> None:
        self.put("babi/qa1_toy_train.txt", stories(300, 1))
        self.put("babi/qa1_toy_test.txt", stories(40, 2))
        result = self.succeed(f"train babi --data babi --task 1 --updates 200 {SMALL}")
        self.assertEqual(result["test_error"], 0)
        self.assertRegex(
            self.output("ask result John went to the Office. Where is John?"), "^office"
        )
        typed = "Mary went to the garden\nwhere is mary?\n\n" + stories(1, 2)
        self.assertRegex(self.output("ask result", typed), r"^garden \(\d+%\)\n\S+ \(\d+%\)\n$")
        self.refuse("ask result Anna went to the zoo. Where is Anna?", '"anna", "zoo"')
        self.refuse("ask result Mary went to the garden.", "no question")
        self.output("inspect result Mary went to the <hall>. Where is Mary?")
        page = (self.folder / "episode.html").read_text()
        self.assertEqual((page.count("&#60;hall&#62;"), page.count("<hall>")), (2, 0))

        pasted = "1. Mary went to the office.\n1. Mary went to the garden.\n2. Where is Mary?"
        self.assertEqual(
            self.output("ask result", pasted), self.output("ask result", typed).splitlines(True)[0]
        )

        want = self.succeed("eval result --data babi")
        saved = stories(40, 2)
        windows = "\ufeff" + saved.replace("\n", "\r\n\r\n").replace(" ", "\u00a0")
        from_zero = saved.replace("1 ", "0 ").replace("2 ", "1 ")
        for other in (windows, from_zero, saved.replace("\t", "    ").upper()):
            self.put("other.txt", other)
            self.assertEqual(self.succeed("eval result --data other.txt"), want)
        self.put("other.txt", "1 Mary went to the office.\n2 Where is Mary?\toffice,garden\t1\n")
        self.assertEqual(self.succeed("eval result --data other.txt")["test_error"], 1)

    def test_a_resumed_run_matches_an_unbroken_one(self) -> None:
        self.put("own.txt", stories(50, 1))
        for task in (f"babi --data own.txt {SMALL}", "copy --test-length 3"):
            # The rate rises for longer than this, so it does not depend on the number of updates.
            command = f"train {task} --validate-every 5 --updates"
            whole = self.succeed(f"{command} 10")
            self.succeed(f"{command} 5")
            self.refuse(f"{command} 10 --resume --masking", "masking was false")
            self.assertEqual(self.succeed(f"{command} 10 --resume"), whole)
            self.succeed(f"{command} 5")
            self.assertNotEqual(self.succeed(f"{command} 10 --resume --rate 0.1"), whole)

    def test_learns_own_sequences_of_each_kind(self) -> None:
        draw = random.Random(1)
        ids = [[draw.randrange(3) for _ in range(4)] for _ in range(200)]
        lengths = [draw.randint(1, 4) for _ in ids]
        values = [[[float(i), 1.0] for i in row] for row in ids]
        self.put_npz("last.npz", x=ids, y=[row[0] for row in ids], lengths=lengths)
        self.put_npz("steps.npz", x=values, y=[[-1, *row[:-1]] for row in ids])
        self.put_npz("bits.npz", x=ids, y=[[[i % 2, i // 2] for i in row] for row in ids])
        self.put_npz("numbers.npz", x=values, y=[[float("nan"), *map(float, r[1:])] for r in ids])
        self.put_npz("shifted.npz", x=values, y=[[0.5] * 4] * 200)
        for name in ("last", "steps", "bits", "numbers"):
            result = self.succeed(
                f"train sequences --data {name}.npz --updates 400 --rate 0.01 {SMALL}"
            )
            self.assertLess(result["test_loss"], 0.05, name)
            again = self.succeed(f"eval result --data {name}.npz")
            self.assertEqual(again["test_loss"], result["test_loss"])
            self.output(f"inspect result --data {name}.npz --index 3")
        self.refuse("eval result --data last.npz", "last.npz", "3 ids", "2 values")
        self.refuse("inspect result --data numbers.npz --index 20", "20 episodes")
        self.refuse(f"train sequences --data shifted.npz --resume {SMALL}", "data-checksum")
        self.put_npz("bad.npz", x=ids, y=[[-1, -1, -1, 1]] * 200, lengths=[3] * 200)
        self.refuse("train sequences --data bad.npz", "nothing is due")
        self.put_npz("bad.npz", x=ids, y=ids[1:])
        self.refuse("train sequences --data bad.npz", "(199, 4)")
        self.put_npz("bad.npz", x=ids, y=ids, lengths=[5] * 200)
        self.refuse("train sequences --data bad.npz", "lengths", "1 to 4")

    def test_a_model_of_version_1_opens(self) -> None:
        shutil.copy(FIXTURES / "dnc_model_v1.npz", self.folder)
        answer = self.output("ask dnc_model_v1.npz Mary went to the garden. Where is Mary?")
        self.assertRegex(answer, r"^garden \((9\d|100)%\)")

    def test_refusals(self) -> None:
        self.refuse("", "--help")
        self.refuse("train babi", "--data")
        self.refuse("train babi --data absent", "absent")
        self.refuse("train babi --data . --task 4", "qa4")
        self.refuse("train copy --links none --sharpening", "needs links")
        self.refuse("eval absent.npz", "absent.npz")
        self.put("bad.txt", "1 Mary went home.\nWhere is Mary?\thome\n")
        self.refuse("train babi --data bad.txt", "bad.txt", "line 2")
        self.put("bad.txt", "1 Mary went home.\n2 Where is Mary?\n")
        self.refuse("train babi --data bad.txt", "line 2 has no answer")
        self.put("bad.txt", '1 "Late?" asked Mary.\n2 Who? Who asked?\tMary\n3 Where?\t\t1\n')
        self.refuse("train babi --data bad.txt", "line 3 has no answer")


if __name__ == "__main__":
    unittest.main()
