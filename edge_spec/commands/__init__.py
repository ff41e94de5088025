"""From encoded audio and a grammar to commands, their evidence and a verdict."""
