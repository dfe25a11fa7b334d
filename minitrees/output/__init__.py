"""What leaves the package: model files, exported code and the HTML report."""
