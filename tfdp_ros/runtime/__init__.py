"""What every solver stage runs on: compiled kernels, threads and the time limit."""
