"""Sizes past which input is refused at once. docs/limits.md lists them."""

MAX_STATES = 256
MAX_COLUMNS = 1_000
MAX_SYMBOLS = 10_000
MAX_COMPONENTS = 64
MAX_COVARIATES = 100  # of the means, or of the transitions; text counts once per level
MAX_COVARIANCE_WIDTH = 256  # columns x (lag + 1) under one full covariance matrix
MAX_FREE_VALUES = 2_000  # for standard errors from the observed information
MAX_OWN_CHAINS = 50  # sequences whose transitions may differ
MAX_LAG = 255
MAX_NOISE_LAG = 8
MAX_DEPTH = 16
MAX_AUTOMATON_STATES = 4_096
MAX_GENERATED_ROWS = 50_000_000
MAX_FORECAST_ROWS = 100_000  # sequences x steps
MAX_MAGNITUDE = 1e100  # squares of larger values, and their sums, overflow
MAX_SLOPE = 1e6  # of a transition's logit, in a model file
MAX_MODEL_FILE_BYTES = 64 << 20
MAX_TABLE_BYTES = 1 << 30  # a file, also once unpacked
MAX_TABLE_CELLS = 100_000_000
MAX_WIDE_COLUMNS = 20_000  # where each row is a sequence
MAX_IMAGE_PIXELS = 40_000_000
MAX_IMAGES = 200_000
MAX_IMAGE_FEATURES = 10_000_000  # observations x columns from one image
MAX_ARCHIVE_BYTES = 256 << 20  # packed, and also unpacked
MAX_ARCHIVE_MEMBERS = 20_000
MAX_CLASSES = 2_000
