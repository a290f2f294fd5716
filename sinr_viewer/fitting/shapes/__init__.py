"""The steps of solving for a shape."""
