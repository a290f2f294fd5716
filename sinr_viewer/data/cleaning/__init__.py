"""Masks, outliers, normals and winding."""
