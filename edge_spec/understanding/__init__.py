"""From encoded audio and a grammar to candidates, their evidence and a verdict."""
