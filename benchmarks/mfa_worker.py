"""The Montreal Forced Aligner in process, for `peers.py`, which runs this with the Python of MFA's environment.

It takes a model and a folder that holds `dictionary.txt`. For each name on its input it aligns NAME.wav with NAME.lab.
"""

import sys
from contextlib import suppress
from pathlib import Path

from kalpy.aligner import KalpyAligner
from kalpy.exceptions import AlignerError
from kalpy.feat.cmvn import CmvnComputer
from kalpy.fstext.lexicon import LexiconCompiler
from kalpy.utterance import Segment, Utterance
from montreal_forced_aligner.models import AcousticModel

model, folder, normaliser = AcousticModel(Path(sys.argv[1])), Path(sys.argv[2]), CmvnComputer()
lexicon = LexiconCompiler(
    position_dependent_phones=model.parameters["position_dependent_phones"],
    phones=model.parameters["non_silence_phones"],
)
lexicon.load_pronunciations(folder / "dictionary.txt")
lexicon.create_fsts()
aligner = KalpyAligner(model, lexicon)
print("ready", flush=True)
for name in map(str.strip, sys.stdin):
    utterance = Utterance(Segment(folder / f"{name}.wav"), (folder / f"{name}.lab").read_text(encoding="utf-8"))
    utterance.generate_mfccs(model.mfcc_computer)
    utterance.apply_cmvn(normaliser.compute_cmvn_from_features([utterance.mfccs]))
    with suppress(AlignerError):
        aligner.align_utterance(utterance)
    print("done", flush=True)
