"""The whole product on one machine, filled with something to look at."""
