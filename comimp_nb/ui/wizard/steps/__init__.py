"""One module a step. Each has a TITLE, a HINT, and `draw(desk)`, which describes its page."""
