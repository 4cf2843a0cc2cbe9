"""A printout of what each function is given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TextIO

from catena.function_hook import FunctionHook
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.function_hook import Arrays


class PrintHook(FunctionHook):
    """Prints `debug_print` of each call's inputs and gradients, with the options of `print`."""

    name = "PrintHook"

    def __init__(
        self,
        sep: str | None = None,
        end: str = "\n",
        file: TextIO | None = None,
        flush: bool = True,
    ) -> None:
        self.sep = sep
        self.end = end
        self.file = file
        self.flush = flush

    def forward_preprocess(self, function: Any, in_data: Arrays) -> None:
        self._print(f"function\t{function.label}")
        self._print("input data")
        for x in in_data:
            self._print("(removed)" if x is None else Variable(x).debug_print())

    def backward_preprocess(self, function: Any, in_data: Arrays, out_grad: Arrays) -> None:
        self.forward_preprocess(function, in_data)
        self._print("output gradient")
        for grad in out_grad:
            self._print("(removed)" if grad is None else Variable(grad, grad=grad).debug_print())

    def _print(self, text: str) -> None:
        print(text, end=self.end, file=self.file, flush=self.flush)
