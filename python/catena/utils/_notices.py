"""Warnings that a function gives about itself."""

import warnings

import catena
from catena.configuration import config


def experimental(api_name: str) -> None:
    """Gives a `FutureWarning`, unless `catena.disable_experimental_feature_warning` is set."""
    if not catena.disable_experimental_feature_warning:
        message = f"{api_name} is experimental. Expect it to change."
        warnings.warn(message, FutureWarning, stacklevel=2)


def nondeterministic(f_name: str) -> None:
    """Warns that results may differ between runs, if `config.warn_nondeterministic` is set."""
    if config.warn_nondeterministic:
        message = f"{f_name} is non-deterministic: its results may differ between runs"
        warnings.warn(message, stacklevel=2)
