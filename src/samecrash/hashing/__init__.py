"""Locality-sensitive hash families over lists of frame names."""

from samecrash.hashing.families import CNNH, ENCODERS, DeepLSH, MinHash, SimHash
from samecrash.hashing.family import Guarantee, HashFamily
from samecrash.hashing.importing import measure_named

__all__ = ["CNNH", "ENCODERS", "DeepLSH", "Guarantee", "HashFamily", "MinHash", "SimHash", "measure_named"]
