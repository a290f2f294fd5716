"""The parts of the Steer dock."""
