"""Makes everything that step 2 ships: the boundary network, each language's HMMs and card, and the partner tables.

python -m aligner.training.boundary_network SPEECH_DIR MODELS_DIR
"""
