from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammetry.grading import Agreement, Classifier


def rows(values, names="ab"):
    return [dict(zip(names, np.atleast_1d(value).tolist(), strict=False)) for value in values]


def by_the_book(samples, grades, point):
    nearest = np.argsort(np.linalg.norm((samples - point) / samples.std(axis=0), axis=1))[:4]
    votes, sizes = Counter(grades[nearest]), Counter(grades)
    return max(sorted(votes), key=lambda grade: votes[grade] / sizes[grade])


def test_it_is_four_standardised_neighbours_with_equal_priors():
    random = np.random.default_rng(0)
    grades = np.repeat([0, 1, 2, 3], [31, 11, 17, 37])
    samples = ((grades[:, None] + random.normal(0, 0.7, (96, 2))) * [1, 500]).round(1)
    points = random.uniform(-1, 4, (300, 2)) * [1, 500]
    classifier = Classifier.fit(("a", "b"), rows(samples), grades.tolist())
    assert classifier.grade(rows(points)) == [by_the_book(samples, grades, point) for point in points]


def test_one_feature_comes_down_to_the_steps_between_the_grades():
    values = np.random.default_rng(1).uniform(0, 30, 600)
    classifier = Classifier.fit(("a",), rows(values), np.digitize(values, [5, 10, 20]).tolist())
    assert classifier.steps == pytest.approx((5, 10, 20), abs=0.2)
    assert classifier.grade(rows([-9, 7, 15, 900])) == [0, 1, 2, 3]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(-5, 100), st.integers(0, 3)), min_size=4, max_size=40))
def test_a_plainer_detail_never_earns_less(examples):
    values, grades = zip(*examples, strict=True)
    found = Classifier.fit(("a",), rows(values), grades).grade(rows(np.linspace(-10, 110, 200)))
    assert found == sorted(found)
    assert set(found) <= set(grades)


def test_agreement_against_figures_worked_out_from_the_definition():
    agreement = Agreement.between([0, 0, 1, 3], [0, 1, 1, 1])
    assert agreement.confusion == [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert agreement.exact == 0.5
    assert agreement.kappa == pytest.approx(1 - (5 / 4) / (28 / 16))


def test_kappa_is_undefined_when_every_grade_is_the_same():
    assert Agreement.between([2, 2], [2, 2]).kappa is None
