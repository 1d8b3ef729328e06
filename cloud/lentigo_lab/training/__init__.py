"""From labelled photos to a model bundle."""
