"""Expressions that can be printed as well as evaluated, for the messages of type checks."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from catena.errors import InvalidType

# How tightly each form binds, in Python's order.
_COMPARISON, _OR, _XOR, _AND, _SHIFT, _SUM, _PRODUCT, _SIGN, _POWER = -1, 0, 1, 2, 3, 4, 5, 6, 7
_ATOM = 8


def value_of(term: Any) -> Any:
    """The value of an expression, or of a list or tuple with some in it. All else is itself."""
    if isinstance(term, Expr):
        return term.eval()
    if type(term) in (list, tuple):
        return type(term)(map(value_of, term))
    return term


def _binary(priority: int, sign: str, compute: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def direct(left: Any, right: Any) -> Expr:
        return BinaryOperator(priority, left, right, sign, compute, priority == _POWER)

    return direct, lambda right, left: direct(left, right)


def _unary(sign: str, compute: Callable[[Any], Any]) -> Any:
    return lambda term: UnaryOperator(_SIGN, term, sign, compute)


def _comparison(sign: str, opposite: str, compute: Callable[[Any, Any], Any]) -> Any:
    return lambda left, right: BoolBinaryOperator(left, right, sign, opposite, compute)


class Expr:
    """An expression. Operators, attributes, indexing and calls give larger ones."""

    # NumPy's scalars and arrays then leave their operators with it to us.
    __array_ufunc__ = None

    def __init__(self, priority: int) -> None:
        self.priority = priority

    def eval(self) -> Any:
        """Its value."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return object.__repr__(self) if type(self).__str__ is object.__str__ else str(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return GetAttr(self, name)

    def __getitem__(self, key: Any) -> Expr:
        return GetItem(self, key)

    def __call__(self, *args: Any) -> Expr:
        return Call(self, args)

    def __iter__(self) -> Any:
        # Python's fallback to `__getitem__` would never end.
        return (self[index] for index in range(len(self.eval())))

    def __bool__(self) -> NoReturn:
        raise RuntimeError(f"the expression `{self}` has no truth value: use `type_check.eval`")

    __eq__ = _comparison("==", "!=", operator.eq)
    __ne__ = _comparison("!=", "==", operator.ne)
    __lt__ = _comparison("<", ">=", operator.lt)
    __le__ = _comparison("<=", ">", operator.le)
    __gt__ = _comparison(">", "<=", operator.gt)
    __ge__ = _comparison(">=", "<", operator.ge)
    __or__, __ror__ = _binary(_OR, "|", operator.or_)
    __xor__, __rxor__ = _binary(_XOR, "^", operator.xor)
    __and__, __rand__ = _binary(_AND, "&", operator.and_)
    __lshift__, __rlshift__ = _binary(_SHIFT, "<<", operator.lshift)
    __rshift__, __rrshift__ = _binary(_SHIFT, ">>", operator.rshift)
    __add__, __radd__ = _binary(_SUM, "+", operator.add)
    __sub__, __rsub__ = _binary(_SUM, "-", operator.sub)
    __mul__, __rmul__ = _binary(_PRODUCT, "*", operator.mul)
    __truediv__, __rtruediv__ = _binary(_PRODUCT, "/", operator.truediv)
    __floordiv__, __rfloordiv__ = _binary(_PRODUCT, "//", operator.floordiv)
    __mod__, __rmod__ = _binary(_PRODUCT, "%", operator.mod)
    __pow__, __rpow__ = _binary(_POWER, "**", operator.pow)
    __neg__ = _unary("-", operator.neg)
    __pos__ = _unary("+", operator.pos)
    __invert__ = _unary("~", operator.invert)


class Atom(Expr):
    """An expression that never needs parentheses."""

    def __init__(self) -> None:
        super().__init__(_ATOM)


class Variable(Atom):
    """A value that prints as its name."""

    def __init__(self, value: Any, name: str) -> None:
        super().__init__()
        self.value, self.name = value, name

    def eval(self) -> Any:
        """The value that it was given."""
        return self.value

    def __str__(self) -> str:
        return self.name


class Constant(Variable):
    """A value that prints as itself."""

    def __init__(self, value: Any) -> None:
        super().__init__(value, repr(value))


class _Application(Expr):
    """A function of terms. Its text is made at once, so it keeps the names that they had then."""

    def __init__(self, priority: int, text: str, compute: Any, *terms: Any) -> None:
        super().__init__(priority)
        self._text, self._compute, self._terms = text, compute, terms

    def eval(self) -> Any:
        """The function's result for the values of the terms."""
        return self._compute(*map(value_of, self._terms))

    def __str__(self) -> str:
        return self._text


def _operand(term: Any, at_least: int) -> str:
    is_loose = isinstance(term, Expr) and term.priority < at_least
    return f"({term})" if is_loose else str(term)


def _subscript(key: Any) -> str:
    if isinstance(key, tuple):
        return ", ".join(map(_subscript, key))
    if isinstance(key, slice):
        parts = (key.start, key.stop) if key.step is None else (key.start, key.stop, key.step)
        return ":".join("" if part is None else str(part) for part in parts)
    return "..." if key is Ellipsis else repr(key)


class GetAttr(_Application):
    """`obj.name`."""

    def __init__(self, obj: Any, name: Any) -> None:
        known = name.value if isinstance(name, Constant) else name
        is_word = isinstance(known, str)
        text = f"{_operand(obj, _ATOM)}.{known}" if is_word else f"getattr({obj}, {name})"
        super().__init__(_ATOM, text, getattr, obj, name)


class GetItem(_Application):
    """`obj[key]`."""

    def __init__(self, obj: Any, key: Any) -> None:
        text = f"{_operand(obj, _ATOM)}[{_subscript(key)}]"
        super().__init__(_ATOM, text, operator.getitem, obj, key)


class Call(_Application):
    """`obj(*args)`."""

    def __init__(self, obj: Any, args: Iterable[Any]) -> None:
        args = tuple(args)
        text = f"{_operand(obj, _ATOM)}({', '.join(map(repr, args))})"
        super().__init__(_ATOM, text, operator.call, obj, *args)


class UnaryOperator(_Application):
    """`func(term)`, printed with the sign `exp`."""

    def __init__(self, priority: int, term: Any, exp: str, func: Callable[[Any], Any]) -> None:
        super().__init__(priority, exp + _operand(term, priority), func, term)


class BinaryOperator(_Application):
    """`func(lhs, rhs)`, printed with the sign `exp`."""

    def __init__(
        self,
        priority: int,
        lhs: Any,
        rhs: Any,
        exp: str,
        func: Callable[[Any, Any], Any],
        right_associative: bool = False,
    ) -> None:
        left = _operand(lhs, priority + right_associative)
        right = _operand(rhs, priority + (not right_associative))
        super().__init__(priority, f"{left} {exp} {right}", func, lhs, rhs)


class Testable:
    """What `expect` takes."""

    def expect(self) -> None:
        """Raises `InvalidType` unless it holds."""
        raise NotImplementedError


class BoolBinaryOperator(BinaryOperator, Testable):
    """A comparison. `inv` is the sign that is true when `exp` is not."""

    def __init__(
        self, lhs: Any, rhs: Any, exp: str, inv: str, func: Callable[[Any, Any], Any]
    ) -> None:
        super().__init__(_COMPARISON, lhs, rhs, exp, func)
        self._opposite = inv

    def expect(self) -> None:
        """Raises `InvalidType` unless it holds."""
        left, right = map(value_of, self._terms)
        if not self._compute(left, right):
            raise InvalidType(str(self), f"{left} {self._opposite} {right}")
