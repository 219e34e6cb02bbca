"""The offline error-controlling (EC) algorithm: choose P and Q to minimise κ₁ (§2.2)."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from workbench.oom.counts.counting import NoModel
from workbench.oom.counts.svd import Spectrum
from workbench.oom.ec.conditioning import Conditioning, column_by_column, pseudo_inverse
from workbench.oom.ec.direct import centred, direct
from workbench.oom.learners.base import Estimate
from workbench.oom.learners.equation import EquationLearner, solve

MINIMIZERS = ("direct", "cbc", "pseudo-inverse")


class ErrorControl(EquationLearner):
    """The report's two minimisers start from random P and Q; the direct one needs no seed."""

    uses = ("d", "words", "minimizer")

    def learn(self, m: int) -> Estimate:
        self.triplets(m)
        kappas = []
        for best in self._descent(m):
            kappas.append(best.kappa)
        return Estimate(solve(self.counts, best.P, best.Q), kappas=kappas)

    @cached_property
    def _centred(self) -> Spectrum:
        return Spectrum(centred(self.counts.V, self.counts.c))

    def _descent(self, m: int) -> Iterator[Conditioning]:
        V, c = self.counts.V, self.counts.c
        if self.recipe.minimizer == "direct":
            return direct(V, c, self._centred.around(m)[0][:, : m - 1])
        rng = np.random.default_rng(self.recipe.seed)
        P, Q = (rng.standard_normal((m, words)) for words in V.shape)
        minimize = column_by_column if self.recipe.minimizer == "cbc" else pseudo_inverse
        try:
            return minimize(self.counts.entries(), P, Q, c=c)
        except ValueError as error:
            raise NoModel(str(error)) from error
