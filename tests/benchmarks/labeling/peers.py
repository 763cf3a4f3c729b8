"""scikit-activeml's strategies, run on the same features and answers."""

import warnings

import numpy as np
from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
from skactiveml.pool import ProbabilisticAL, RandomSampling, UncertaintySampling
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tests.benchmarks.labeling.tasks import CACHE

PEERS = ("margin-logistic", "margin-weighted", "margin-forest", "probabilistic", "random-logistic")
MARKS = np.arange(10, 151, 10)  # the label counts at which accuracy is measured


def peer_probabilities(peer, pool, test, seed, forest_batch=5):
    """(marks, test items, k) What the peer predicts along its learning curve.

    Two peers are too slow to run as they come: the forest is refitted every `forest_batch` labels, and
    probabilistic active learning scores 300 random candidates a step.
    """
    # Embeddings have a total variance of 1, at which scikit-learn's default penalty would cripple the peers.
    scale = 1 / pool.features.std() if pool.embedded else 1
    expert = pool.expert
    weights = expert.probabilities if peer == "margin-weighted" else None
    features = scale * pool.features, scale * test.features
    batch = forest_batch if peer == "margin-forest" else 1
    # They warn while they have seen one class only.
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return _run(peer, *features, expert.class_count, expert.classes, weights, seed, batch)


@CACHE.cache
def _run(peer, features, test_features, class_count, answers, weights, seed, batch):
    common = {"classes": np.arange(class_count), "random_state": seed}
    if peer == "probabilistic":
        model = ParzenWindowClassifier(metric_dict={"gamma": "mean"}, class_prior=1e-3, **common)
        strategy = ProbabilisticAL(random_state=seed)
    else:
        forest = RandomForestClassifier(random_state=seed)
        model = SklearnClassifier(forest if "forest" in peer else LogisticRegression(max_iter=1000), **common)
        strategy = UncertaintySampling("margin_sampling", random_state=seed)
    shuffled, random = RandomSampling(random_state=seed), np.random.default_rng(seed)

    labels, predictions, waiting = np.full(len(features), np.nan), [], []
    for count in range(1, MARKS[-1] + 1):
        unlabeled = np.flatnonzero(np.isnan(labels))
        if len(unlabeled):
            if not waiting and (peer == "random-logistic" or count <= class_count):
                waiting = list(shuffled.query(features, labels))
            elif not waiting:
                size = min(batch - (count - 1) % batch, len(unlabeled))
                candidates = random.permutation(unlabeled)[: 300 if peer == "probabilistic" else None]
                asked = strategy.query(features, labels, model, False, candidates=candidates, batch_size=size)
                waiting = list(asked)
            row = waiting.pop(0)
            labels[row] = answers[row]
            if not waiting and (peer != "random-logistic" or count in MARKS or len(unlabeled) == 1):
                model.fit(features, labels, **({} if weights is None else {"sample_weight": weights}))
        if count in MARKS:
            predictions.append(model.predict_proba(test_features))
    return np.array(predictions, np.float32)
