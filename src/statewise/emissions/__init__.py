"""What a state emits."""
