"""Explain CNNs with trees of decision modes, and spatial forests with short rule lists."""
