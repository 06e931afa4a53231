"""Bayesian social recommendation with OGFA and OG-GBN."""
