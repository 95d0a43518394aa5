"""Sketch to photo, with the attention maps of the pass."""
