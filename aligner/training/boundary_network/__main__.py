"""Makes everything that step 2 ships: the boundary network, each language's HMMs and card, and the partner tables.

python -m aligner.training.boundary_network SPEECH_DIR WORK_DIR MODELS_DIR
"""

import sys
from pathlib import Path

import torch

from aligner.training.boundary_network.stages import make_all
from aligner.training.run import Run

if len(sys.argv) != 4:
    sys.exit(__doc__)
speech, work, models = map(Path, sys.argv[1:])
torch.set_num_threads(1)
make_all(Run(speech, work), models)
