"""Thapar et al. (2022, listed as retracted): swarm-tuned K-means, SURF and a CNN."""
