"""The bases of optimizers and of their update rules."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Self

import catena
from catena import optimizer_hooks
from catena._core import ops
from catena._optimizing import gradients, replay
from catena._optimizing.hook_table import TIMINGS, HookTable
from catena._optimizing.hyperparameter import Hyperparameter, HyperparameterProxy
from catena._optimizing.library_rule import update_parameters
from catena._optimizing.loss_scaling import ScaleSearch, find_overflow
from catena._optimizing.update_rule import UpdateRule, load_optional
from catena.optimizer_hooks._base import LibraryHook

if TYPE_CHECKING:
    from catena.link import Link
    from catena.serializer import AbstractSerializer
    from catena.variable import Parameter

__all__ = [
    "GradientClipping", "GradientHardClipping", "GradientMethod", "GradientNoise", "Hyperparameter",
    "HyperparameterProxy", "Lasso", "Optimizer", "UpdateRule", "WeightDecay",
]  # fmt: skip

# Chainer's files have no such keys, and Chainer ignores them.
_SCALE_KEY = "loss_scaling:scale"
_OVERFLOW_KEY = "loss_scaling:has_overflowed"


class Optimizer:
    """Updates the parameters of `target`, the link that `setup` gives it.

    `t` counts the updates, and `epoch` the calls of `new_epoch`.
    """

    target: Any = None
    t = replay.Count()
    epoch = replay.Count()
    use_auto_new_epoch = False
    _t = 0
    _epoch = 0
    _hooks: HookTable | None = None
    _loss_scale: float | None = None
    _scale_search: ScaleSearch | None = None

    def setup(self, link: Link) -> Self:
        """Starts anew on this link, without hooks. Returns the optimizer."""
        if not isinstance(link, catena.Link):
            raise TypeError(f"optimization target must be a link, not a {type(link).__name__}")
        self.t = self.epoch = 0
        self.target = link
        self._hooks = HookTable()
        return self

    def update(self, lossfun: Callable[..., Any] | None = None, *args: Any, **kwds: Any) -> None:
        """Updates the parameters by their gradients, or by those of `lossfun(*args, **kwds)`."""
        raise NotImplementedError(f"{type(self).__name__} has no update")

    def new_epoch(self, auto: bool = False) -> None:
        """Counts an epoch. `auto` is for an updater, once it has set `use_auto_new_epoch`."""
        if auto and not self.use_auto_new_epoch:
            raise RuntimeError("new_epoch(auto=True) needs use_auto_new_epoch")
        if self.use_auto_new_epoch and not auto:
            raise RuntimeError(
                "the updater calls new_epoch; to call it yourself, give that auto_new_epoch=False"
            )
        self.epoch += 1

    # Hooks.

    def add_hook(
        self, hook: Callable[..., Any], name: str | None = None, timing: str = "auto"
    ) -> None:
        """Has a hook called before ("pre") or after ("post") each update, in the order added.

        It is called as `hook(optimizer)`, or with `call_for_each_param` as `hook(rule, param)`.
        By default the name and the timing are the hook's own.
        """
        self._table().add(hook, name, timing)

    def remove_hook(self, name: str) -> None:
        """Removes the hook of this name."""
        del self._table()[name]

    def call_hooks(self, timing: str = "pre") -> None:
        """Runs the hooks of this timing."""
        if timing not in TIMINGS:
            raise ValueError(f"timing must be 'pre' or 'post', but is {timing!r}")
        if hooks := self._table():
            for hook in hooks.due(timing):
                self.call_hook(hook)

    def call_hook(self, hook: Callable[..., Any]) -> None:
        """Runs one hook."""
        if not getattr(hook, "call_for_each_param", False):
            hook(self)
        elif isinstance(hook, LibraryHook) and hook._takes_all_at_once():
            hook._apply(self._params())
        else:
            for param in self._params():
                hook(param.update_rule, param)

    def _require_setup(self) -> None:
        if self.target is None:
            raise RuntimeError("the optimizer has no link yet: call `setup` first")

    def _table(self) -> HookTable:
        self._require_setup()
        if self._hooks is None:
            self._hooks = HookTable()
        return self._hooks

    def _params(self) -> list[Parameter]:
        self._require_setup()
        return gradients.distinct_params(self.target)

    # Loss scaling.

    def loss_scaling(self, interval: int = 1000, scale: float | None = None) -> None:
        """Makes `update(lossfun)` scale the loss, so that small float16 gradients survive.

        Without a fixed `scale` it seeks the largest: an update whose gradients overflow is skipped
        and halves the scale, and `interval` good ones double it.
        """
        if scale is None and not interval >= 1:
            raise ValueError(f"interval must be at least 1, but is {interval}")
        if scale is not None and not 0 < scale < math.inf:
            raise ValueError(f"scale must be a positive number, but is {scale}")
        self._scale_search = ScaleSearch(interval) if scale is None else None
        self._loss_scale = 1.0 if scale is None else scale

    def set_loss_scale(self, loss_scale: float | None) -> None:
        """`loss_scaling` with a fixed scale."""
        self.loss_scaling(scale=loss_scale)

    def check_nan_in_grads(self) -> None:
        """While the scale is being sought, looks for a gradient that is not finite, and warns."""
        if self._scale_search is None:
            return
        replay.refuse_in_step("loss_scaling", "the scale depends on values", "give a fixed `scale`")
        path = find_overflow(self.target)
        self._scale_search.is_overflowing = path is not None
        if path is not None:
            facts = f"iteration: {self.t}, loss_scale: {self._loss_scale}"
            warnings.warn(f"the gradient of {path} is not finite ({facts})", stacklevel=2)

    def is_safe_to_update(self) -> bool:
        """Whether `check_nan_in_grads` found nothing."""
        return self._scale_search is None or not self._scale_search.is_overflowing

    def update_loss_scale(self) -> None:
        """Takes one step of the search for the scale."""
        if self._scale_search is not None and self._loss_scale is not None:
            self._loss_scale = self._scale_search.next_scale(self._loss_scale)

    # Files.

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the counts and each rule's state, but no parameters or hyperparameters."""
        self._require_setup()
        is_loading = isinstance(serializer, catena.Deserializer)
        t, epoch = serializer("t", self.t), serializer("epoch", self.epoch)
        if is_loading:
            self.t, self.epoch = int(t), int(epoch)
        for path, param in self.target.namedparams():
            rule = param.update_rule
            if isinstance(rule, UpdateRule):
                rule._serialize_for(param, serializer[path], path)
            elif rule is not None:
                rule.serialize(serializer[path])
        if (search := self._scale_search) is not None:
            scale = load_optional(serializer, _SCALE_KEY, self._loss_scale)
            has_overflowed = load_optional(serializer, _OVERFLOW_KEY, search.has_overflowed)
            if is_loading:
                self._loss_scale, search.has_overflowed = float(scale), bool(has_overflowed)

    # From Chainer 1.

    def zero_grads(self) -> None:
        """Sets all gradients to zeros. `target.cleargrads()` is faster."""
        params = self._params()
        for param in params:
            param.cleargrad()
        gradients.fill_missing(params)

    def compute_grads_norm(self) -> float:
        """The L2 norm of all gradients together."""
        grads = [param._grad_var for param in self._params()]
        wide = [ops.cast(ops.detach(grad), "float64") for grad in grads if grad is not None]
        return math.sqrt(sum(ops.sum(grad * grad, None, False).item() for grad in wide))

    def clip_grads(self, maxnorm: float) -> None:
        """Runs the hook `GradientClipping` once."""
        self.call_hook(optimizer_hooks.GradientClipping(maxnorm))

    def weight_decay(self, decay: float) -> None:
        """Runs the hook `WeightDecay` once."""
        self.call_hook(optimizer_hooks.WeightDecay(decay))


class GradientMethod(Optimizer):
    """An optimizer that gives each parameter an `UpdateRule`, made by `create_update_rule`."""

    _clears_gradients = True
    _uses_fp32 = False

    def __init__(self) -> None:
        super().__init__()
        self.hyperparam = Hyperparameter()

    def setup(self, link: Link) -> Self:
        """Starts anew on this link, with new rules and without hooks. Returns the optimizer."""
        super().setup(link)
        for param in self._params():
            param.update_rule = self.create_update_rule()
        if self._uses_fp32:
            self.use_fp32_update()
        return self

    def create_update_rule(self) -> UpdateRule:
        """A new rule for one parameter, usually with `hyperparam` as the parent of its own."""
        raise NotImplementedError(f"{type(self).__name__} has no create_update_rule")

    def update(self, lossfun: Callable[..., Any] | None = None, *args: Any, **kwds: Any) -> None:
        """Runs the hooks and each parameter's rule. A missing gradient counts as zeros.

        With `lossfun` it first replaces the gradients by those of `lossfun(*args, **kwds)`.
        """
        self._require_setup()
        replay.watch(self, GradientMethod._describe)
        if lossfun is not None:
            self._differentiate(lossfun(*args, **kwds))
        params = gradients.distinct_params(self.target)
        if getattr(self.reallocate_cleared_grads, "__func__", None) is _OWN_REALLOCATION:
            gradients.fill_missing(params)
        else:
            self.reallocate_cleared_grads()
        self.check_nan_in_grads()
        self.call_hooks("pre")
        replay.count_update((self,))
        if self.is_safe_to_update():
            update_parameters(params)
        self.call_hooks("post")
        self.update_loss_scale()

    def _differentiate(self, loss: Any) -> None:
        if self._clears_gradients:
            self.target.cleargrads()
        else:
            self.zero_grads()
        loss.backward(loss_scale=self._loss_scale)

    def reallocate_cleared_grads(self) -> None:
        """Gives zeros to the parameters that have no gradient."""
        gradients.fill_missing(self._params())

    def call_hook(self, hook: Callable[..., Any]) -> None:
        """Runs one hook, and gives zeros for any gradient that it has cleared."""
        super().call_hook(hook)
        if not (isinstance(hook, LibraryHook) and hook._takes_all_at_once()):
            self.reallocate_cleared_grads()

    def use_cleargrads(self, use: bool = True) -> None:
        """Whether `update(lossfun)` starts from no gradients, the default, or from zeros."""
        self._clears_gradients = use

    def use_fp32_update(self, flag: bool = True) -> None:
        """`UpdateRule.use_fp32_update` for all its rules, and for those of a later `setup`."""
        self._uses_fp32 = flag
        for param in self._params() if self.target is not None else ():
            if param.update_rule is not None:
                param.update_rule.use_fp32_update(flag)

    def _describe(self) -> Hashable:
        """What a plan depends on."""
        rules = [
            (id(param), rule._describe() if isinstance(rule, UpdateRule) else id(rule))
            for param in self.target.params()
            for rule in (param.update_rule,)
        ]
        scaling = self._loss_scale, self._scale_search is None
        return self._table().describe(), scaling, self._clears_gradients, *rules


_OWN_REALLOCATION = GradientMethod.reallocate_cleared_grads


class _OldSpelling:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        name = getattr(self, "name", type(self).__name__)
        message = f"optimizer.{name} is deprecated. Use optimizer_hooks.{name}."
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        super().__init__(*args, **kwargs)


class WeightDecay(_OldSpelling, optimizer_hooks.WeightDecay):
    """The old spelling of `optimizer_hooks.WeightDecay`."""


class Lasso(_OldSpelling, optimizer_hooks.Lasso):
    """The old spelling of `optimizer_hooks.Lasso`."""


class GradientClipping(_OldSpelling, optimizer_hooks.GradientClipping):
    """The old spelling of `optimizer_hooks.GradientClipping`."""


class GradientHardClipping(_OldSpelling, optimizer_hooks.GradientHardClipping):
    """The old spelling of `optimizer_hooks.GradientHardClipping`."""


class GradientNoise(_OldSpelling, optimizer_hooks.GradientNoise):
    """The old spelling of `optimizer_hooks.GradientNoise`."""
