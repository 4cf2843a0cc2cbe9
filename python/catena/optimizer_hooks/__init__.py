"""Hooks that change gradients, for `add_hook` of an optimizer or of a rule."""

from catena._module_views import add_module_views
from catena.optimizer_hooks._noise import GradientNoise, exponential_decay_noise
from catena.optimizer_hooks._regularizers import (
    GradientClipping,
    GradientHardClipping,
    GradientLARS,
    Lasso,
    WeightDecay,
)

_MODULES = (
    "gradient_clipping gradient_hard_clipping gradient_lars gradient_noise lasso weight_decay"
)
add_module_views(__name__, dict.fromkeys(_MODULES.split(), ""))
