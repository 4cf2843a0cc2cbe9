"""Small helpers for arrays, arguments and the checks of functions."""

from typing import TYPE_CHECKING

from catena._lazy import lazy_members
from catena.utils._notices import experimental, nondeterministic
from catena.utils.array import force_array, force_type, size_of_shape, sum_to

if TYPE_CHECKING:
    from catena.utils import (
        argument,
        array,
        cache,
        collections_abc,
        conv,
        conv_nd,
        imgproc,
        meta,
        precision,
        sparse,
        type_check,
        walker_alias,
    )
    from catena.utils._temporary import tempdir
    from catena.utils.conv import get_conv_outsize, get_deconv_outsize
    from catena.utils.meta import enable_final, final
    from catena.utils.sparse import CooMatrix, get_order, to_coo
    from catena.utils.walker_alias import WalkerAlias

__getattr__, __dir__ = lazy_members(
    __name__,
    submodules="""
        argument cache collections_abc conv conv_nd imgproc meta precision sparse type_check
        walker_alias
    """.split(),
    members={
        "_temporary": "tempdir",
        "conv": "get_conv_outsize get_deconv_outsize",
        "meta": "enable_final final",
        "sparse": "CooMatrix get_order to_coo",
        "walker_alias": "WalkerAlias",
    },
)
