"""Plain controls, which know nothing of scenes."""
