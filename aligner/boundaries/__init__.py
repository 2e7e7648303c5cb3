"""Step 2: where each phone that was said begins and ends."""

from aligner.boundaries.parallel import Partners
from aligner.boundaries.placement import BoundaryAligner, PlacedPhone, Placement

__all__ = ["BoundaryAligner", "Partners", "PlacedPhone", "Placement"]
