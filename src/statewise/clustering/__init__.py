"""Types of sequence: a mixture of hidden Markov models, and the search for its shape."""
