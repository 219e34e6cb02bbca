"""The one table of methods. Fits, labs, figures and messages all read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """One value of `fit`'s ``method``."""

    label: str
    """Its short name, in legends and messages."""
    colour: str
    """Its colour in every figure."""
    description: str
    """Its line in a lab's list of methods."""


METHODS = {
    "auto": Method("Automatic", "#785ef0", "Automatic: the best OOM"),
    "ec": Method("EC", "#0072b2", "EC: error controlling"),
    "spectral": Method("Spectral", "#009e73", "Spectral, weighted"),
    "refined": Method("Refined", "#9c6b4e", "Refined: spectral, then EM"),
    "es": Method("ES", "#cc79a7", "ES: efficiency sharpening"),
    "robust": Method("Robust", "#56b4e9", "Robust algorithm"),
    "hmm": Method("HMM", "#d55e00", "HMM, by Baum-Welch"),
    "te-hmm": Method("TE-HMM", "#e69f00", "TE-HMM: emits on transitions"),
    "markov": Method("Markov", "#a39b1f", "Markov chain"),
}
