"""From a scene to napari's layers."""
