"""The model, its start values and Baum-Welch."""
