"""Makes everything that step 1 ships: the encoder, the heads and the decisions.

python -m aligner.training.network SPEECH_DIR WORK_DIR MODELS_DIR
"""

import sys
from pathlib import Path

import torch

from aligner.training.network.stages import make_encoder, make_heads
from aligner.training.run import Run

_ENCODER_MINUTES = 80

if len(sys.argv) != 4:
    sys.exit(__doc__)
speech, work, models = map(Path, sys.argv[1:])
run, out = Run(speech, work), models / "verdicts"
out.mkdir(parents=True, exist_ok=True)
torch.set_num_threads(1)
make_encoder(run, _ENCODER_MINUTES, out)
make_heads(run, out)
