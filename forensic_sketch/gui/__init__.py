"""The window: it only shows and forwards."""
