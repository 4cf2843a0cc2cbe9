"""Whole models."""

from catena._lazy import lazy_members

__getattr__, __dir__ = lazy_members(__name__, submodules=("classifier", "vision"))
