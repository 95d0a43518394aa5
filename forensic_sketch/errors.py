"""The one exception whose message is meant for the analyst."""


class SketchError(Exception):
    """Something the user can understand and often mend. `str(error)` is a plain sentence."""


class NoFaceError(SketchError):
    """An image was read, but holds no face that can be used."""
