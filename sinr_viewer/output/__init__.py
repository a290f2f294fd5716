"""Pictures, films, and mesh and grid files."""
