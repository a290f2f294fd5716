"""Networks that read z from what is seen."""
