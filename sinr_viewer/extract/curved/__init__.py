"""What is read off a field on a curved surface: its map, lines and rays on it, and its critical points."""
