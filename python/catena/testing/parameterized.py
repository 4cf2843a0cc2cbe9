"""Running a class of tests with several sets of attributes."""

import itertools
import re
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from catena.testing._variants import multiply

Parameters = dict[str, Any]


def parameterize(*params: Parameters) -> Callable[[type], type]:
    """A decorator that replaces a class with one subclass for each dict, with it as attributes."""
    return lambda target: multiply(target, lambda _: _named(params))


def _named(params: Iterable[Parameters]) -> Iterable[tuple[str, Parameters]]:
    for index, attributes in enumerate(params):
        shown = ", ".join(f"{key}={_brief(attributes[key])}" for key in sorted(attributes))
        unbound = {
            key: staticmethod(value) if isinstance(value, types.FunctionType) else value
            for key, value in attributes.items()
        }
        yield f"param_{index}_{{{shown}}}", unbound


def _brief(value: Any) -> str:
    if isinstance(value, type | types.FunctionType):
        return value.__name__
    # Without addresses, so that a test has one name in every process.
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(value).split()))
    return text if len(text) <= 60 else f"{text[:57]}..."


def from_pytest_parameterize(names: str, values: Iterable[Any]) -> list[Parameters]:
    """The dicts for arguments in the form of `pytest.mark.parametrize`."""
    keys = [name.strip() for name in names.split(",")]
    rows = ([value] for value in values) if len(keys) == 1 else values
    return [dict(zip(keys, row, strict=True)) for row in rows]


def parameterize_pytest(names: str, values: Iterable[Any]) -> Callable[[type], type]:
    """`parameterize`, with arguments in the form of `pytest.mark.parametrize`."""
    return parameterize(*from_pytest_parameterize(names, values))


def product(parameter: Mapping[str, Iterable[Any]] | Sequence[Any]) -> list[Parameters]:
    """A dict for every choice of one value for each key. A list goes to `product_dict`.

    A key such as `"a,b"` has pairs for its values.
    """
    if isinstance(parameter, Mapping):
        groups = (from_pytest_parameterize(key, parameter[key]) for key in sorted(parameter))
        return product_dict(*groups)
    if not isinstance(parameter, list) or not all(
        isinstance(group, list) and all(isinstance(each, dict) for each in group)
        for group in parameter
    ):
        raise TypeError("product takes a dict of lists, or a list of lists of dicts")
    return product_dict(*parameter)


def product_dict(*parameters: Iterable[Parameters]) -> list[Parameters]:
    """A merged dict for every choice of one dict from each list."""
    return [
        {key: value for part in choice for key, value in part.items()}
        for choice in itertools.product(*parameters)
    ]
