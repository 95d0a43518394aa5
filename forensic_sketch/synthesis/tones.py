"""Skin tones, as the RGB of an evenly lit cheek. A sketch shows none, so the analyst chooses."""

GREY = "grey"
TRAINED = "trained"  # A model that a user trained also has the usual tone of its training photos.
TONES: dict[str, tuple[float, float, float]] = {
    GREY: (0.74, 0.55, 0.45),
    "light": (0.88, 0.71, 0.63),
    "medium": (0.78, 0.57, 0.45),
    "brown": (0.60, 0.41, 0.30),
    "dark": (0.40, 0.27, 0.20),
}
