"""Hooks for links."""

from catena.link_hooks.spectral_normalization import SpectralNormalization
from catena.link_hooks.timer import TimerHook
from catena.link_hooks.weight_standardization import WeightStandardization
