"""Forensic Sketch: search a gallery of photos with a face sketch."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
