"""The tables, figures and page that the workflow makes."""
