"""Text files of numbers in rows."""
