"""The three papers behind Lentigo, each run beside the served model. See docs/papers.md."""
