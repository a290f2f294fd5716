"""The steps of solving for values."""
