"""What a small count can and cannot show."""

from math import sqrt

# One-sided 95%.
_Z = 1.645


def share_bounds(part: float, whole: float) -> tuple[float, float]:
    """Wilson's interval for the share `part / whole`: two tokens out of two prove little."""
    share = min(part / whole, 1.0)
    pull = _Z * _Z / whole
    centre = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)
