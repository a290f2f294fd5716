"""Where values lie. Each domain can say what it covers, and interpolate between its nodes."""
