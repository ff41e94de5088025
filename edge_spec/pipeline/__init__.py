"""From a stretch of audio to a result, and from a long recording to stretches."""
