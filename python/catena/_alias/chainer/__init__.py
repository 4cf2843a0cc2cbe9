"""Makes `chainer` another name of `catena`. `python -m catena` puts this folder on the path."""

from catena._aliasing import install_alias

install_alias("chainer", "catena")
