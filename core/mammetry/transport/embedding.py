"""A Euclidean space in which signatures lie about as far apart as transport says they are."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.manifold import smacof
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry.transport.checks import as_signatures
from mammetry.transport.ground import Floats
from mammetry.transport.options import Method
from mammetry.transport.pairwise import as_list, pairwise_distances

LEAST_SIGNATURES = 20
_HELD_OUT = 0.2
_BATCH = 8192


class Fidelity(Record):
    """How far separations in the space are from the true distances.

    Stress is the root mean square of the difference over that of the true distance, so 0 is perfect.
    """

    scaling_stress: float
    """Of the signatures that multidimensional scaling placed."""
    stress: float
    """Of held-out signatures, which only the regressor placed. This is what to expect of new ones."""
    correlation: float
    """Between the separations and the distances of the held-out signatures."""
    held_out: int


class Embedding(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from signatures (..., scales, orientations) to points (..., dimensions).

    ``fit`` draws at most ``sample`` signatures and holds a fifth out. It places the rest by multidimensional
    scaling, and teaches ``regressor`` (by default kernel ridge) their places from their squared distances to
    ``landmarks`` of them. ``error_`` then holds a ``Fidelity``.
    """

    def __init__(
        self,
        dimensions: int = 16,
        *,
        method: Method = "bpm",
        rotations: bool = True,
        landmarks: int = 128,
        sample: int = 1500,
        regressor: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.dimensions = dimensions
        self.method = method
        self.rotations = rotations
        self.landmarks = landmarks
        self.sample = sample
        self.regressor = regressor
        self.random_state = random_state

    def fit(self, signatures: ArrayLike, y: object = None) -> Self:
        given = as_list(signatures, "The training set")
        drawn = given[np.random.default_rng(self.random_state).permutation(len(given))[: self.sample]]
        held_out = int(len(drawn) * _HELD_OUT)
        self._check(len(drawn), len(drawn) - held_out)
        matrix = pairwise_distances(drawn, None, self.method, self.rotations)
        known, unseen = matrix[held_out:, held_out:], matrix[:held_out, :held_out]
        if not (known.any() and np.ptp(squareform(unseen))):
            raise InvalidRequest("invalid_signature", "The signatures are too much alike to embed.")

        classical = KernelPCA(self.dimensions, kernel="precomputed", eigen_solver="arpack", random_state=0)
        places, _ = smacof(known, init=classical.fit_transform(-(known**2) / 2), n_init=1, max_iter=40)
        self.landmarks_ = drawn[held_out:][: self.landmarks]
        usual = make_pipeline(StandardScaler(), KernelRidge(0.01, kernel="rbf"))
        self.regressor_ = usual if self.regressor is None else clone(self.regressor)
        self.regressor_.fit(known[:, : self.landmarks] ** 2, places)

        separations = pdist(self.transform(drawn[:held_out]))
        self.error_ = Fidelity(
            scaling_stress=_stress(pdist(places), squareform(known)),
            stress=_stress(separations, squareform(unseen)),
            correlation=np.corrcoef(separations, squareform(unseen))[0, 1],
            held_out=held_out,
        )
        return self

    def transform(self, signatures: ArrayLike) -> Floats:
        check_is_fitted(self)
        grid = self.landmarks_.shape[1:]
        given = as_signatures(signatures, "The signatures", grid)
        flat = given.reshape(-1, *grid)
        places = np.empty((len(flat), self.dimensions))
        for start in range(0, len(flat), _BATCH):
            distances = pairwise_distances(
                flat[start : start + _BATCH], self.landmarks_, self.method, self.rotations
            )
            places[start : start + _BATCH] = self.regressor_.predict(distances**2).reshape(
                -1, self.dimensions
            )
        return places.reshape(*given.shape[:-2], self.dimensions)

    def _check(self, drawn: int, placed: int) -> None:
        if self.method == "partial":
            problem = "The method partial is not symmetric, so no space can hold it."
        elif drawn < LEAST_SIGNATURES or self.sample < 0:
            problem = f"An embedding needs a sample of at least {LEAST_SIGNATURES} signatures."
        elif not 1 <= self.dimensions < placed or self.landmarks < 1:
            problem = f"These signatures allow 1 to {placed - 1} dimensions, and need at least one landmark."
        else:
            return
        raise InvalidRequest("invalid_option", problem)


def _stress(separations: Floats, distances: Floats) -> float:
    return float(np.linalg.norm(separations - distances) / np.linalg.norm(distances))
