"""`cuda`, and what Chainer programs ask of the back ends that Catena leaves out."""

from catena._lazy import lazy_members

__getattr__, __dir__ = lazy_members(__name__, submodules=("cuda", "intel64"))
