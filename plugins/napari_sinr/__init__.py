"""The napari plugin: a thin skin over `sinr_viewer`. Nothing heavy is imported until a command runs."""
