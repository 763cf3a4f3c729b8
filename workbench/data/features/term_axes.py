"""From sparse weights of terms to short vectors. Extractors import this, so NumPy is loaded only on use."""

from typing import Any

_SPARE = 24  # a few more directions are sought than are kept


def leading_axes(weights: Any, count: int, rounds: int) -> Any:
    """Subspace iteration (Halko, Martinsson and Tropp 2011).

    The vectors depend on its random start, which scikit-learn's TruncatedSVD cannot be given.
    """
    import numpy as np

    from workbench.data.features.embeddings import one_thread

    span = np.random.default_rng(0).standard_normal((weights.shape[0], min(count + _SPARE, *weights.shape)))
    with one_thread():
        for _ in range(rounds):
            span = np.linalg.qr(weights @ (weights.T @ span)).Q
        axes, strengths, _ = np.linalg.svd(weights.T @ span, full_matrices=False)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes[:, strengths >= 1e-5 * strengths[0]][:, :count].astype(np.float32, order="C")


def unit_vectors(weights: Any, axes: Any) -> Any:
    """Zeros for a row with no known term."""
    vectors = weights @ axes
    return vectors / ((vectors**2).sum(axis=1, keepdims=True) ** 0.5).clip(1e-9)
