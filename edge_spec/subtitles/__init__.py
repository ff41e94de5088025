"""Segments as subtitles, and in the fields of other programs."""
