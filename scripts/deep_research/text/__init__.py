"""Markdown blocks, sentences, figures and passage search. Standard library only."""
