"""Which encoder hears a stretch of audio, and which decoder writes it down."""
