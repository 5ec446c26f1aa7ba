"""The command line, the magics and the wizard. Each only builds a recipe and calls `combine`."""
