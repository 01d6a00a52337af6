"""Audit speech-driven behavior generators for gender leakage.

The names here are the public API. Each is imported on first use.
"""

from biasaudit.core import lazy
from biasaudit.core.version import __version__ as __version__

_HOMES = {
    "audit": "report.public.sources",
    "AuditResult": "auditing.results",
    "analyze_study": "report.public",
    "CHANNELS": "motion.layout",
    "check": "generators.check",
    "compare": "auditing.baseline",
    "Corpus": "corpus.corpus",
    "InputError": "core.errors",
    "load_neutralized": "auditing.neutralizing",
    "load_result": "report.public",
    "neutral_voice": "speech.neutral.api",
    "NeutralVoiceStream": "speech.neutral.api",
    "neutralize": "auditing.neutralizing",
    "plan": "measures.leakage.planning",
    "read_manifest": "corpus.manifest",
    "render": "report.public",
    "simulate": "corpus.simulate",
    "Speech": "generators.protocol",
    "train": "generators.training",
}
__all__ = list(_HOMES)
__getattr__ = lazy.attributes(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
