"""Exact geometry, and the distance field and roadmap that are built from it.

Inside the solver a point is a complex number x + iy, in the world's local frame.
"""
