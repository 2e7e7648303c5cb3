"""Tallies as bytes that add up by being joined: thousands of recordings are summed in one pass of numpy."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.confusions import Sound, Tally
from app.classroom.reports.tables import Label
from app.database import upsert

# Stored, so fixed. Counts are whole numbers, so that taking a recording out of a sum leaves no trace of it.
_CELL = np.dtype([("expected", "<u2"), ("heard", "<u2"), ("thousandths", "<i8")])


def summed(added: Iterable[bytes], taken: Iterable[bytes] = ()) -> bytes:
    """One tally with each cell once."""
    plus = b"".join(added)
    cells = np.frombuffer(plus + b"".join(taken), _CELL)
    if not len(cells):
        return b""
    counts = cells["thousandths"].astype(np.float64)
    counts[len(plus) // _CELL.itemsize :] *= -1
    width = int(cells["heard"].max()) + 1
    totals = np.bincount(cells["expected"].astype(np.intp) * width + cells["heard"], counts)
    (kept,) = np.nonzero(totals > 0)
    total = np.empty(len(kept), _CELL)
    total["expected"], total["heard"] = np.divmod(kept, width)
    total["thousandths"] = totals[kept]
    return total.tobytes()


class Labels:
    """Packs and unpacks with a database's labels. Read them after the tallies that they are to unpack."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._read()

    def _read(self) -> None:
        rows = self._session.execute(select(Label.id, Label.phone, Label.kind))
        self._sounds = {number: Sound(phone, kind or None) for number, phone, kind in rows}
        self._numbers = {sound: number for number, sound in self._sounds.items()}

    def pack(self, tally: Tally) -> bytes:
        cells = [(Sound(expected, None), heard, round(count * 1000)) for (expected, heard), count in tally.items()]
        if new := {sound for cell in cells for sound in cell[:2]} - self._numbers.keys():
            # In one order, so that two transactions cannot each wait for a label of the other.
            rows = [{"phone": phone, "kind": kind or ""} for phone, kind in sorted(new, key=str)]
            self._session.execute(upsert(self._session, Label).values(rows).on_conflict_do_nothing())
            self._read()
        numbers = self._numbers
        return np.array(
            [(numbers[expected], numbers[heard], count) for expected, heard, count in cells], _CELL
        ).tobytes()

    def unpack(self, packed: Iterable[bytes]) -> Tally:
        """The sum of the tallies."""
        return {(expected, heard): count for expected, heard, count in self.cells(summed(packed))}

    def cells(self, packed: bytes) -> list[tuple[str, Sound, float]]:
        sounds, cells = self._sounds, np.frombuffer(packed, _CELL).tolist()
        return [(sounds[expected].phone, sounds[heard], count / 1000) for expected, heard, count in cells]
