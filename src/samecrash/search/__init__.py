"""Nearest known traces under any measure."""

from samecrash.search.index import METHODS, Index

__all__ = ["METHODS", "Index"]
