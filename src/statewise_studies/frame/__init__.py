"""What a study is made of, and what studies share."""
