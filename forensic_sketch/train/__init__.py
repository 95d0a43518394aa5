"""Datasets, losses and loops. Nothing here needs faiss or Qt."""
