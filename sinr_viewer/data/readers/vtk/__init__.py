"""What VTK reads: its own files, and those of simulations."""
