"""The paper's experiments. `experiments.py` says what they are, and `command.py` runs them."""
