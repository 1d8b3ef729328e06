"""Break a deployment of our own in every way that it promises to survive, and count the loss."""
