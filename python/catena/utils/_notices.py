"""Warnings that a function gives about itself."""

import warnings

import catena
from catena.configuration import config


def experimental(api_name: str) -> None:
    """Gives a `FutureWarning`, unless `catena.disable_experimental_feature_warning` is set."""
    if not catena.disable_experimental_feature_warning:
        message = f"{api_name} is experimental. The interface can change in the future."
        warnings.warn(message, FutureWarning, stacklevel=2)


def nondeterministic(f_name: str) -> None:
    """Warns that results may differ between runs, if `config.warn_nondeterministic` is set."""
    if config.warn_nondeterministic:
        message = f"Potentially non-deterministic code is being executed. Source: {f_name}"
        warnings.warn(message, stacklevel=2)
