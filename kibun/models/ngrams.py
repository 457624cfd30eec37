"""A ridge regression on character n-grams. It is weak alone, but errs differently from a network."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from kibun.labeling.labelled import Labelled
from kibun.text import normalize


class NgramModel:
    def __init__(self, labelled: Labelled) -> None:
        self._vectorizer = TfidfVectorizer(
            analyzer="char", ngram_range=(1, 3), preprocessor=normalize, min_df=2, sublinear_tf=True, dtype=np.float32
        )
        whole = labelled.take(~np.isnan(labelled.values).any(1))
        self._ridge = Ridge(alpha=2, solver="sparse_cg", tol=1e-2)
        self._ridge.fit(self._vectorizer.fit_transform(whole.texts), whole.values)

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return np.clip(self._ridge.predict(self._vectorizer.transform(texts)), 0, 1)
