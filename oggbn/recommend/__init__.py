"""Fitting a model, and what a fitted one does: top-N lists, communities, saving."""
