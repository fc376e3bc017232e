"""What a target may use. docs/protocol.md states each of these."""

PROTOCOL = 1

MAX_LINE_BYTES = 8 * 2**20
MAX_OUTPUT_BYTES = 64 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 50_000
MAX_TEXT_CHARACTERS = 2_000
START_SECONDS = 60
EXIT_SECONDS = 2
