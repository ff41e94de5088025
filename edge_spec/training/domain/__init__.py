"""A domain's CTC head: one linear layer that drafts Whisper's own tokens."""
