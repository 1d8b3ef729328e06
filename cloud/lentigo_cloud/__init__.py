"""The services that store, score and show captures."""
