"""Walls, on which a fitted velocity is 0: from what the user gives to the gate that the network has."""
