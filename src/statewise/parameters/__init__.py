"""What emissions and chains share: links, reported quantities, and what keeps an M-step sound."""
