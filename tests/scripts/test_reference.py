"""scripts/reference, on a small header."""

from __future__ import annotations

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts/reference"

HEADER = """\
#pragma once

// About shapes.
namespace catena {

namespace detail {
int hidden();
}  // namespace detail

/// Takes 2 * 3 <cells>, `a * b` or snake_case:
///
///     area(2, 3);
int area(int rows, int columns = {});
inline int twice(int x) { return x + x; }

/// A box.
class Box {
 public:
  explicit Box(int side) : secret_(side) {}
  /// The length of a side.
  int side() const { return secret_; }

 private:
  /// A secret.
  int secret_;
  friend int peek(Box box);
};

namespace more {
/// Nested.
enum class Fill { none, solid };
}  // namespace more

}  // namespace catena
"""

PAGE = r"""About shapes.

### `area`, `twice`

```cpp
int area(int rows, int columns = {});
inline int twice(int x);
```

Takes 2 \* 3 \<cells\>, `a * b` or snake_case:

```cpp
area(2, 3);
```

### `Box`

```cpp
class Box;
```

A box.

- ```cpp
  explicit Box(int side);
  ```

- ```cpp
  int side() const;
  ```

  The length of a side.

### `more::Fill`

```cpp
enum class Fill { none, solid };
```

Nested.
"""


class ReferenceTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "catena/core").mkdir(parents=True)

    def faults(self, header: str, *options: str) -> str:
        (self.folder / "catena/core/box.h").write_text(header)
        command = [str(SCRIPT), f"--include={self.folder}", f"--out={self.folder}", *options]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode != 0, result.stderr != "")
        return result.stderr

    def test_writes_the_public_declarations_with_their_comments(self) -> None:
        self.assertEqual(self.faults(HEADER), "")
        page = (self.folder / "core.md").read_text()
        self.assertEqual(page.partition("## `catena/core/box.h`\n\n")[2], PAGE)
        self.assertIn("(core.md#catenacoreboxh) | `Box`", (self.folder / "README.md").read_text())

    def test_finds_a_stale_page(self) -> None:
        self.faults(HEADER)
        self.assertEqual(self.faults(HEADER, "--check"), "")
        self.assertIn("core.md is stale", self.faults(HEADER.replace("A box", "A bin"), "--check"))

    def test_finds_declarations_without_a_comment(self) -> None:
        header = HEADER.replace("inline", "\ninline").replace("/// The length of a side.", "")
        self.assertEqual(
            self.faults(header).splitlines(),
            [
                "catena/core/box.h:15: twice has no comment",
                "catena/core/box.h:22: side has no comment",
            ],
        )
