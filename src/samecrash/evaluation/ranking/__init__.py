"""Replays a labelled history to score rankings and the buckets that decisions build."""
