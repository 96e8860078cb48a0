"""Ranking and the bucket decision. Import from the modules: only those that rank load Numba."""
