"""Distance matrices and the embedding, as scikit-learn uses them."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from mammetry import InvalidRequest
from mammetry.transport import METHODS, Embedding, distance, pairwise_distances
from tests.transport.strategies import signature


def classes(seed, count):
    """Noisy copies of three signatures, each turned at random."""
    kinds = signature(np.random.default_rng(0), (3, 5, 6), 0.4)
    random, labels = np.random.default_rng(seed), np.arange(count) % 3
    turned = [np.roll(kinds[label], random.integers(6), axis=1) for label in labels]
    return turned + signature(random, (count, 5, 6), 0.2) // 2, labels


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rotations", [True, False])
def test_matrices_hold_each_distance(method, rotations):
    x, _ = classes(1, 9)
    options = {"method": method, "rotations": rotations, "fraction": 0.2 if method == "partial" else None}
    expected = np.array([distance(a, x, **options) for a in x])
    for matrix, part in (
        (pairwise_distances(x, **options), expected),
        (pairwise_distances(x, x[:4], **options), expected[:, :4]),
        (pairwise_distances(x[:4], x, **options), expected[:4]),
    ):
        np.testing.assert_allclose(matrix, part, rtol=0, atol=1e-12, strict=True)


def test_scikit_learn_takes_the_matrices():
    (x, labels), (new, truth) = classes(1, 60), classes(2, 30)
    matrix = pairwise_distances(x * 0.1)
    assert squareform(matrix).min() > 0  # which demands exact symmetry and a zero diagonal
    model = KNeighborsClassifier(metric="precomputed").fit(matrix, labels)
    assert model.score(pairwise_distances(new * 0.1, x * 0.1), truth) == 1


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.ones((3, 4)), "signatures, scales"),
        (-np.ones((1, 3, 4)), "negative"),
        (np.ones((20_001, 1, 1)), "sample"),
    ],
)
def test_matrix_refusals(x, cause):
    with pytest.raises(InvalidRequest, match=cause):
        pairwise_distances(x)


def test_distances_that_are_euclidean_are_recovered():
    points = np.random.default_rng(0).random((200, 1, 3))
    error = Embedding(3, method="euclidean", rotations=False, regressor=LinearRegression()).fit(points).error_
    assert error.scaling_stress < 1e-9
    assert error.stress < 1e-6


@pytest.mark.parametrize("regressor", [None, KNeighborsRegressor(1)])
def test_the_reported_error_holds_for_new_signatures(regressor):
    (x, _), (new, _) = classes(1, 300), classes(2, 200)
    embedding = Embedding(6, regressor=regressor).fit(x)
    true = squareform(pairwise_distances(new))
    stress = np.linalg.norm(pdist(embedding.transform(new)) - true) / np.linalg.norm(true)
    assert embedding.error_.stress == pytest.approx(stress, abs=0.02)
    assert embedding.error_.correlation > 0.8


def test_the_embedding_in_a_pipeline_and_on_an_image():
    (x, labels), (new, truth) = classes(1, 90), classes(2, 30)
    model = make_pipeline(Embedding(4), LogisticRegression()).fit(x, labels)
    assert model.score(new, truth) == 1
    image = model[0].transform(np.roll(new, 2, axis=2).reshape(5, 6, 5, 6))
    np.testing.assert_allclose(image, model[0].transform(new).reshape(5, 6, 4), atol=1e-9)


@pytest.mark.parametrize(
    ("options", "x", "cause"),
    [
        ({"method": "partial"}, classes(1, 30)[0], "not symmetric"),
        ({}, classes(1, 10)[0], "at least 20"),
        ({"dimensions": 40}, classes(1, 30)[0], "1 to 23 dimensions"),
        ({}, np.ones((30, 2, 2)), "alike"),
    ],
)
def test_embedding_refusals(options, x, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Embedding(**options).fit(x)
