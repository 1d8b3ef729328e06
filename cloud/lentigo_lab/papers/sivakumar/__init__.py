"""Sivakumar et al. (2022): Bregman selection and a recurrent piecewise regression."""
