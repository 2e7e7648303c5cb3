"""A learner's rights over their data: export, erasure, and limits on how long audio stays."""
