"""Files in and out: data readers, the bundled sets, model files and importers."""
