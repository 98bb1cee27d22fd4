"""How states follow each other: matrices, context trees, and the chains that refine them."""
