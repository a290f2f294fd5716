"""From drawables to pixels and paths."""
