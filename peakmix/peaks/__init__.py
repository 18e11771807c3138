"""Distances, densities, peaks, centres and the choice of k."""
