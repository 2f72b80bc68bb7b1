"""Confidence intervals for rates and for means of rates."""
