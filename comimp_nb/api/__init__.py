"""`combine`, `suggest` and their result, which tie the other layers together."""
