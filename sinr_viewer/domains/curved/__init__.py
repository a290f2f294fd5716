"""Curved surfaces. A fitted field needs `tangents`, `base`, `mesh`, `nearest` and `globe`, so those use only NumPy."""
