"""The base of the recurrent links that remember their last step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._static_graph import CarriedState
from catena.link import Chain
from catena.variable import as_variable

if TYPE_CHECKING:
    from catena.types import Operand


class Stateful(Chain):
    """Keeps variables from call to call. They move with it to a device, but are not saved."""

    _state_names: tuple[str, ...] = ("h",)
    h = CarriedState()

    def reset_state(self) -> None:
        """Makes the next call the first of a sequence."""
        for name in self._state_names:
            setattr(self, name, None)

    def _take_state(self, **state: Operand) -> None:
        for name, given in state.items():
            value = None if given is None else as_variable(given)
            if value is not None:
                value.to_device(self.device)
            setattr(self, name, value)

    def device_resident_accept(self, visitor: Any) -> None:
        """Shows the visitor its parameters and its state."""
        super().device_resident_accept(visitor)
        for name in self._state_names:
            if getattr(self, name) is not None:
                visitor.visit_variable(getattr(self, name))
