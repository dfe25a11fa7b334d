import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
README = HERE / "README.md"
VERSION = re.search(r'__version__ = "(.+)"', (HERE / "minitrees/__init__.py").read_text("utf-8"))[1]

setup(
    name="minitrees",
    version=VERSION,
    description="Models that people can read: trees, rules and temporal logic, in pure Python",
    long_description=README.read_text("utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.9",
    packages=find_packages(include=["minitrees", "minitrees.*"]),
    package_data={
        "": ["LICENSE", "py.typed", "*.pyi", "*.grammar", "*.css", "*.js", "*.html", "*.txt"],
        "minitrees.io": ["bundled/*"],
        "minitrees.temporal": ["*.c"],
    },
    include_package_data=False,
    entry_points={"console_scripts": ["minitrees = minitrees.cli:main"]},
    extras_require={
        "test": ["pytest>=7", "hypothesis>=6", "pytest-xdist"],
        "lint": ["ruff~=0.17.8", "mypy~=2.5.0"],  # each new series finds or formats differently
    },
    classifiers=[
        "Programming Language :: Python :: 3 :: Only",
        "Programming Language :: Python :: Implementation :: CPython",
        "Programming Language :: Python :: Implementation :: PyPy",
        "Topic :: Scientific/Engineering :: Artificial Intelligence",
        "Typing :: Typed",
    ],
)
