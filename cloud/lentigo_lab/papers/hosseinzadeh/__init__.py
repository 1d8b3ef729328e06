"""Hosseinzadeh et al. (2024): pretrained features, a selector and an ensemble."""
