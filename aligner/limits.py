"""The most that one request may hold."""

MAX_SECONDS = 600
MAX_BYTES = 128 * 2**20
MAX_PHONES = 10_000
# Room for `MAX_PHONES` in the wordiest spelling, so that an endless field is refused before it is read.
MAX_CHARACTERS = 100_000
