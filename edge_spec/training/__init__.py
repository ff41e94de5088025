"""Makes the files that ship, and users' own heads. The runtime never imports it."""
