"""The built-in optimizers, and the rule of each."""

from catena._module_views import add_module_views
from catena.optimizers._adam import AdaBound, Adam, AdamRule, AdamW, AMSBound, AMSGrad
from catena.optimizers._adaptive import (
    MSVAG,
    SMORMS3,
    AdaDelta,
    AdaDeltaRule,
    AdaGrad,
    AdaGradRule,
    MSVAGRule,
    RMSprop,
    RMSpropGraves,
    RMSpropGravesRule,
    RMSpropRule,
    SMORMS3Rule,
)
from catena.optimizers._descent import (
    SGD,
    CorrectedMomentumSGD,
    CorrectedMomentumSGDRule,
    MomentumSGD,
    MomentumSGDRule,
    NesterovAG,
    NesterovAGRule,
    SGDRule,
)

_MODULES = """
    ada_delta ada_grad adam corrected_momentum_sgd momentum_sgd msvag nesterov_ag rmsprop
    rmsprop_graves sgd smorms3
"""
add_module_views(__name__, dict.fromkeys(_MODULES.split(), ""))
