"""Makes `chainermn` another name of `catena.distributed`."""

from catena._aliasing import install_alias

install_alias("chainermn", "catena.distributed")
