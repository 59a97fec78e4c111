"""Readers of the image data sets: each lists its samples and decodes nothing it need not."""
