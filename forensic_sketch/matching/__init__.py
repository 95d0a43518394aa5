"""Embeddings, re-ranking, fusion and evaluation protocols."""
