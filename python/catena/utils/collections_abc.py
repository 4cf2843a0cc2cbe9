"""`collections.abc`, under the name that Chainer gave it for Python 2."""

from collections.abc import *  # noqa: F403
