"""Finding, downloading, converting and packing the files of a model."""
