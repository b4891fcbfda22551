"""TFDP: annealed Langevin steps on four local scores."""
