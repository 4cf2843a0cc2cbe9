"""Methods that subclasses may not override."""

import warnings
from typing import Any


def final(method: Any = None, *, action: Any = "error") -> Any:
    """Marks a method of a class that derives from `enable_final()`.

    Overriding it raises `TypeError`, or warns if `action` is a class of warnings.
    """
    if action != "error" and not (isinstance(action, type) and issubclass(action, Warning)):
        raise ValueError(f"action must be 'error' or a class of warnings, not {action!r}")

    def mark(method: Any) -> Any:
        method._when_overridden = action
        return method

    return mark if method is None else mark(method)


def enable_final(base: Any = (), meta_base: Any = ()) -> type:
    """A base class under which `final` holds, itself with these bases and metaclasses."""

    def refuse_overrides(cls: type, **options: Any) -> None:
        super(guarded, cls).__init_subclass__(**options)
        for name in vars(cls):
            for ancestor in cls.__mro__[1:]:
                action = getattr(vars(ancestor).get(name), "_when_overridden", None)
                if action == "error":
                    raise TypeError(f"method {name!r} is final.")
                if action is not None:
                    warnings.warn(f"Overriding method {name!r}.", action, stacklevel=2)

    bases, metas = (
        tuple(each) if isinstance(each, list | tuple) else (each,) for each in (base, meta_base)
    )
    metaclass = type("FinalMeta", metas, {}) if metas else type
    guarded = metaclass("FinalBase", bases, {"__init_subclass__": refuse_overrides})
    return guarded
