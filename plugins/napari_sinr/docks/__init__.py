"""The four docks."""
