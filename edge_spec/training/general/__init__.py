"""The general head, which hears the phonemes and letters of any speech."""
