"""Finding faces, their 68 landmarks, and alignment."""
