"""The formulas that the kernels know. A measure is one of them, with its own terms and weights."""

JACCARD, COSINE, EDIT, LERCH, FAST, PDM, MOROO, BRODIE, TRACESIM = range(9)
