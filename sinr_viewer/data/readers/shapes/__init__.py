"""Meshes and clouds."""
