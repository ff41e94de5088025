"""Wordings that no template lists: suggested from the free text, asked about, and remembered."""
