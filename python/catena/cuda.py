"""The older name of `catena.backends.cuda`."""

import sys

from catena.backends import cuda

sys.modules[__name__] = cuda
