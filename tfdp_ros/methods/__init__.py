"""The paper's method as it was published, and its baselines. Start reading at `attempt.py`.

The planner imports this only when asked for one of them, and they compile apart from its kernels.
"""
