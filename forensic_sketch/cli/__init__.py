"""The command line: it parses, calls the workspace and prints."""
