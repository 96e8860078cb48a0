"""The papers' protocols, with their tables and plots."""
