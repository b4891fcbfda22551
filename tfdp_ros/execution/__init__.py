"""Carry out a plan on robots that run late: order takes the place of time."""
