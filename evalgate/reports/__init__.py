"""Renderers. They format a Report and decide nothing."""
