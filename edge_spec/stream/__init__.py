"""Audio as it arrives: the microphone, the start and end of a command, and early results."""
