"""Audio as the engine works on it."""

from dataclasses import dataclass

from aligner.arrays import Floats

SAMPLE_RATE = 16_000


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    """Mono samples at `SAMPLE_RATE`, with full scale at 1."""

    samples: Floats
    # Measured before resampling, which rounds the flat tops off.
    clipped_share: float = 0.0

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE
