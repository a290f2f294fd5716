"""What a scene holds."""
