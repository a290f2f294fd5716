"""The Lab's pictures of curved surfaces."""
