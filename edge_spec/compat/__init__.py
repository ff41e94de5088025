"""Other libraries' interfaces, on our recognizer."""
