"""Whole models."""

from catena.models.dnc import DNC, DNCState, DNCTrace

__all__ = ["DNC", "DNCState", "DNCTrace"]
