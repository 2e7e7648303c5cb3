"""The most that one request may hold, and the refusals past that."""

from aligner.errors import InputError

MAX_SECONDS = 600
MAX_BYTES = 128 * 2**20
MAX_PHONES = 10_000
# Room for `MAX_PHONES` in the wordiest spelling, so that an endless field is refused before it is read.
MAX_CHARACTERS = 10 * MAX_PHONES


def too_long(max_seconds: float = MAX_SECONDS) -> InputError:
    return InputError("too_long", f"The recording is longer than {max_seconds / 60:g} minutes. Send it in parts.")


def too_large(max_bytes: int = MAX_BYTES) -> InputError:
    cure = "Send it in parts, or in a compressed format such as FLAC or Opus."
    return InputError("too_large", f"The recording is larger than {max_bytes / 2**20:g} MiB. {cure}")


def too_many_phones(max_phones: int = MAX_PHONES) -> InputError:
    limit = f"{max_phones:,} phones or {MAX_CHARACTERS * max_phones // MAX_PHONES:,} characters"
    return InputError("too_many_phones", f"The prompt is longer than {limit}. Send it in parts.")
