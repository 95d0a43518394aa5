"""Shipped weights, training recipes, the icon and the demo set."""
