"""Files to RGB arrays and back: the only place that decodes anything."""
