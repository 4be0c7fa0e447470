"""The record as typed values, coverage and safe writes. Standard library only."""
