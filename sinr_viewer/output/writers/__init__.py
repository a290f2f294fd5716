"""One module for each kind of exported file."""
