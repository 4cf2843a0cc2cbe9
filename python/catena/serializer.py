"""The bases of what saves and loads the state of an object."""

from __future__ import annotations

from typing import Any


class AbstractSerializer:
    """What an object's `serialize` is given. One method serves to save and to load."""

    def __getitem__(self, key: str) -> AbstractSerializer:
        """The serializer for a part of the object."""
        raise NotImplementedError

    def __call__(self, key: str, value: Any) -> Any:
        """Saves a value and returns it, or returns the saved one. An array is loaded in place."""
        raise NotImplementedError


class Serializer(AbstractSerializer):
    """The base of those that save."""

    def save(self, obj: Any) -> None:
        """Saves an object that has `serialize`."""
        obj.serialize(self)


class Deserializer(AbstractSerializer):
    """The base of those that load."""

    def load(self, obj: Any) -> None:
        """Loads an object that has `serialize`."""
        obj.serialize(self)
