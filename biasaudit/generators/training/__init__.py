"""Training of the bundled generators."""

from biasaudit.generators.models.record import TRAINABLE
from biasaudit.generators.training.api import encoder_for, train, train_cached

__all__ = ["TRAINABLE", "encoder_for", "train", "train_cached"]
