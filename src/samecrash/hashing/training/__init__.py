"""Learning hash families. Only `siamese` needs JAX."""
