"""The fits of the verdict and of the wake phrase, with their examples."""
