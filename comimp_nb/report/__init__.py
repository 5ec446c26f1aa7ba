"""Figures and escaped HTML, made from plain results."""
