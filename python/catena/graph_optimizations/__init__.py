"""Where Chainer keeps `static_graph`."""
