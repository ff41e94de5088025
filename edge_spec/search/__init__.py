"""Ways to grow a tree of tokens. Nothing here knows a kernel, an engine or a mode."""
