"""Thin estimators with scikit-learn's conventions, and the tools that judge them."""
