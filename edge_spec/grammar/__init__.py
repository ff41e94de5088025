"""Sentence templates as a lazy automaton, and the meaning of a text that it accepts."""
