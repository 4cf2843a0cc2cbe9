"""The API reference, from the public headers. scripts/reference runs it."""
