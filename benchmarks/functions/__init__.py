"""Times every function beside Chainer's. See "Every function" in ../README.md."""
