"""Measures compiled pooling against other libraries. Run scripts/benchmark."""
