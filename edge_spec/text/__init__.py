"""Words, numbers and spelling: once, for the builder, the grammar and the scoring."""
