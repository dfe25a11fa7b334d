"""Gaussian processes as estimators of tables. The mathematics is in gp/."""
