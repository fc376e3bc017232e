"""What a target may use. docs/protocol.md states each of these."""

PROTOCOL = 1

MAX_LINE_BYTES = 8 * 2**20
MAX_OUTPUT_BYTES = 64 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 50_000
MAX_TEXT_CHARACTERS = 2_000
START_SECONDS = 60
EXIT_SECONDS = 2

# Each number that a large case's answer may rightly hold adds so much to the limits above: it may
# have a list to itself, and in JavaScript a key.
VALUES_PER_NUMBER = 2
BYTES_PER_NUMBER = 48
# The timeout is for computing. A large case has more time, to be carried both ways at these rates.
TEXT_NUMBERS_PER_SECOND = 200_000
RAW_NUMBERS_PER_SECOND = 10_000_000
