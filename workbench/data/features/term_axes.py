"""From sparse weights of terms to short vectors. Extractors import this, so NumPy is loaded only on use."""

from typing import Any

_SPARE = 24  # a few more directions are sought than are kept


def tf_idf(counts: Any, idf: Any) -> Any:
    """Rows of length 1, in which a term's repeats count by their logarithm."""
    import numpy as np
    from scipy import sparse

    values = (1 + np.log(counts.data)) * idf[counts.indices]
    weights = sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
    return sparse.diags_array(weights.power(2).sum(axis=1).clip(1e-9) ** -0.5) @ weights


def leading_axes(weights: Any, count: int, rounds: int) -> Any:
    """Subspace iteration (Halko, Martinsson and Tropp 2011).

    The vectors depend on its random start, which scikit-learn's TruncatedSVD cannot be given.
    """
    import numpy as np

    from workbench.data.features.embeddings import one_thread

    span = np.random.default_rng(0).standard_normal((weights.shape[0], min(count + _SPARE, *weights.shape)))
    with one_thread():
        for _ in range(rounds):
            span = _orthonormal(weights @ (weights.T @ span))
        axes, strengths, _ = np.linalg.svd(weights.T @ span, full_matrices=False)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes[:, strengths >= 1e-5 * strengths[0]][:, :count].astype(np.float32, order="C")


def _orthonormal(span: Any) -> Any:
    """The Gram matrix is several times quicker than QR, unless the columns are nearly dependent."""
    import numpy as np

    squares, turn = np.linalg.eigh(span.T @ span)
    return span @ (turn / squares**0.5) if squares[0] > 1e-8 * squares[-1] else np.linalg.qr(span).Q


def unit_vectors(weights: Any, axes: Any) -> Any:
    """Zeros for a row with no known term."""
    vectors = weights @ axes
    return vectors / ((vectors**2).sum(axis=1, keepdims=True) ** 0.5).clip(1e-9)
