"""The largest inputs that Clearwood accepts."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_LEVELS = 1_000
MAX_PIXELS = 80_000_000
MAX_CLASSES = 32
