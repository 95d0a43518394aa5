"""Forensic Sketch: search a gallery of photos with a face sketch."""
