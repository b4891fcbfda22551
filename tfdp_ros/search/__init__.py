"""The first guess: a timed plan without contact, whose corners the denoiser then rounds."""
