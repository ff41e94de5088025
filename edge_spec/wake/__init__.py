"""The wake phrase: when to look for it, how the head spots it and the decoder verifies it."""
