"""A scripted model for testing kits: a Messages API server on loopback that says what you tell it to."""

from pawl.testing.model import ScriptedModel
from pawl.testing.turns import Turn, call, say

__all__ = ["ScriptedModel", "Turn", "call", "say"]
