"""Follows figures as the threshold moves: sweeps, curves and operating points."""
