"""The pictures of the parts of a Gaussian process, which gp/pictures.py draws."""

from ..gp.pictures import draws_svg, fit_svg, traces_svg

__all__ = ["draws_svg", "fit_svg", "traces_svg"]
