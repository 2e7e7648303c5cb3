"""eSpeak NG's letter-to-sound rules, called in process."""

import ctypes
import tempfile
import threading
from functools import cache
from pathlib import Path

import espeakng_loader

# The library keeps its voice and its output in globals.
_LOCK = threading.Lock()
_SYNCHRONOUS, _DO_NOT_EXIT, _UTF8 = 2, 0x8000, 1
_IPA_WITH_SEPARATOR = 2 | ord("_") << 8
# The library cuts its data folder's path at 160 bytes, which a deep virtual environment passes.
_LONGEST_PATH = 140


class _Synthesiser:
    def __init__(self) -> None:
        # PyDLL keeps the GIL: a word takes microseconds, less than it costs to win the GIL back.
        self._library = ctypes.PyDLL(espeakng_loader.get_library_path())
        self._library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        data = Path(espeakng_loader.get_data_path())
        if len(bytes(data)) > _LONGEST_PATH:
            self._shortcut = tempfile.TemporaryDirectory()
            link = Path(self._shortcut.name, data.name)
            link.symlink_to(data, target_is_directory=True)
            data = link
        self._library.espeak_Initialize(_SYNCHRONOUS, 0, bytes(data), _DO_NOT_EXIT)
        self._voice = ""

    def clauses(self, text: str, voice: str) -> list[str]:
        if voice != self._voice:
            if self._library.espeak_SetVoiceByName(voice.encode()):
                raise RuntimeError(f"eSpeak NG cannot load its voice {voice!r}.")
            self._voice = voice
        buffer = ctypes.create_string_buffer(text.encode(errors="ignore"))
        cursor = ctypes.c_void_p(ctypes.addressof(buffer))
        clauses = []
        while cursor.value:
            clause = self._library.espeak_TextToPhonemes(ctypes.byref(cursor), _UTF8, _IPA_WITH_SEPARATOR)
            clauses.append((clause or b"").decode(errors="ignore"))
        return clauses


_synthesiser = cache(_Synthesiser)


def phonemise(text: str, voice: str) -> list[list[str]]:
    """The words of `text` as eSpeak's own IPA symbols. A switch of language shows as a symbol such as `(en)`."""
    with _LOCK:
        clauses = _synthesiser().clauses(text, voice)
    return [[symbol for symbol in word.split("_") if symbol] for word in " ".join(clauses).split()]
