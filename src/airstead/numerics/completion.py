"""Holes in a standardised matrix, filled by linear regression on the rest of their row."""

import numpy as np

# Correlations taken pair by pair need not fit together, and near copies make them singular.
SMALLEST_EIGENVALUE = 0.01


def pairwise_covariance(matrix: np.ndarray) -> np.ndarray:
    """The covariance of centred columns, each pair on its own rows, made positive definite."""
    present, known = np.isfinite(matrix).astype(float), np.nan_to_num(matrix)
    values, vectors = np.linalg.eigh(known.T @ known / (present.T @ present).clip(1))
    return (vectors * values.clip(SMALLEST_EIGENVALUE)) @ vectors.T


def distinct_rows(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a boolean matrix, and each row's position among them."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    words = packed.view(f"S{packed.shape[1]}").ravel()  # `np.unique` is slow along an axis
    _, first, which = np.unique(words, return_index=True, return_inverse=True)
    return flags[first], which


def patterns(matrix: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each set of columns that is missing together, with the rows where it is."""
    if not (missing := np.isnan(matrix)).any():
        return []
    distinct, which = distinct_rows(missing)
    grouped = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    return [(lost, rows) for lost, rows in zip(distinct, grouped, strict=True) if lost.any()]


def complete(matrix: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Put each hole's Gaussian conditional mean in its place; an empty row becomes zeros."""
    filled = matrix.copy()
    for lost, rows in patterns(matrix):
        slopes = np.linalg.solve(covariance[np.ix_(~lost, ~lost)], covariance[np.ix_(~lost, lost)])
        filled[np.ix_(rows, lost)] = np.einsum("ij,jk->ik", matrix[np.ix_(rows, ~lost)], slopes)
    return filled
