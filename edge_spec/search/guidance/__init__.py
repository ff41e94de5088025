"""Guided mode: the domain settles what the audio leaves open."""
