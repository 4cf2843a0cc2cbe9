#!/usr/bin/env python3
"""Prints the coefficients in src/backends/cuda/device/special.cuh, highest degree first.

Each is of a function of t from -1 to 1, interpolated at Chebyshev's points. It needs mpmath.
"""

from __future__ import annotations

from collections.abc import Callable

import mpmath as mp  # type: ignore[import-not-found]

mp.mp.dps = 40
POINTS = 64
#: What is smaller than this changes no double.
NEGLIGIBLE = 1e-17


def chebyshev_series(function: Callable[[mp.mpf], mp.mpf]) -> list[mp.mpf]:
    angles = [mp.pi * (k + 0.5) / POINTS for k in range(POINTS)]
    values = [function(mp.cos(angle)) for angle in angles]
    series = [2 * mp.fdot(values, [mp.cos(n * a) for a in angles]) / POINTS for n in range(POINTS)]
    series[0] /= 2
    while abs(series[-1]) < NEGLIGIBLE:
        series.pop()
    return series[::-1]


def erfcx(x: mp.mpf) -> mp.mpf:
    return mp.exp(x * x) * mp.erfc(x)


def erfcx_remainder(t: mp.mpf) -> mp.mpf:
    x = 6 / (1 - t) - 3
    return (1 / (mp.sqrt(mp.pi) * erfcx(x)) - x) * (x + 3)


def normal_tail(r: mp.mpf) -> mp.mpf:
    return erfcx((1 / (r + 0.125) - 4) / mp.sqrt(2)) / 2 / (r + 0.125)


def erfinv(t: mp.mpf) -> mp.mpf:
    root = 17 / (4 * t + 4.5)  # from 2 to 34
    w = root**2 - 4
    x = mp.sqrt(-mp.expm1(-w))
    log_rest = -w - mp.log1p(x)
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_rest, mp.sqrt(w)) / (x * root)


def from_one_to_nine(t: mp.mpf) -> mp.mpf:
    return 12 / (2 - t) - 3


def lgamma(t: mp.mpf) -> mp.mpf:
    x = from_one_to_nine(t)
    return mp.loggamma(x) * (x + 3) / ((x - 1) * (x - 2))


def digamma(t: mp.mpf) -> mp.mpf:
    x = from_one_to_nine(t)
    return mp.digamma(x) * (x + 3) / (x - mp.findroot(mp.digamma, 1.46))


def show(name: str, terms: list[mp.mpf], last_place: int) -> None:
    digits = [min(17, max(2, last_place + int(mp.log10(abs(term))))) for term in terms]
    print(name, ", ".join(f"{float(t):.{d}g}" for t, d in zip(terms, digits, strict=True)))


if __name__ == "__main__":
    for fitted in (erfcx_remainder, erfinv, lgamma, digamma):
        show(fitted.__name__, chebyshev_series(fitted), 19)
    # This one is a plain polynomial, for floats.
    show("normal_tail", mp.chebyfit(normal_tail, [1 / 19 - 0.125, 0.125], 9), 9)
