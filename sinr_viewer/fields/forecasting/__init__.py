"""A flow from its initial state: encoding it, stepping it, and decoding the steps."""
