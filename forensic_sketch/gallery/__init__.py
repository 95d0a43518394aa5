"""The store of people and photos, its importer and its index."""
