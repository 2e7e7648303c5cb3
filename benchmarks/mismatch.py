"""How often a recording is called a mismatch when it is sent with another row's phones.

python -m benchmarks.mismatch MANIFEST [EVERY_NTH]
"""

import sys
from collections import Counter
from pathlib import Path

from aligner import Engine
from aligner.corpus import read_corpus

# Neighbouring rows may be readings of one sentence.
ROWS_APART = 7

if __name__ == "__main__":
    engine, entries = Engine(), read_corpus(Path(sys.argv[1])).entries[:: int(sys.argv[2]) if sys.argv[2:] else 1]
    others = entries[ROWS_APART:] + entries[:ROWS_APART]
    pairs = zip(entries, others, strict=True)
    print(dict(Counter(engine.assess(entry.recording(), other.prompt).status for entry, other in pairs)))
