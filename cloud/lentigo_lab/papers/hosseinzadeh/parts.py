"""The paper's selectors and classifiers, each with the settings to try. Add your own here."""

from functools import partial

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import (
    SelectFromModel,
    SelectKBest,
    chi2,
    f_classif,
    mutual_info_classif,
)
from sklearn.linear_model import Lasso
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.papers.tuning import Estimator, Grid
from lentigo_lab.training.selector import BregmanSelector

Choices = dict[str, tuple[Estimator, Grid]]
ENSEMBLE = ("MLP", "XGBoost", "SVM", "Random forest")


def variance(X: Floats, y: Indices) -> Floats:
    return np.asarray(X.var(axis=0))


def selectors(rows: int, columns: int, seed: int) -> Choices:
    """The paper's eight, ours and none. Each gives standardised features."""
    sizes = sorted({min(size, columns) for size in (128, 512, 1024)})
    standard = StandardScaler()

    def choice(
        scale: Estimator, selector: Estimator, **grid: list[float]
    ) -> tuple[Estimator, Grid]:
        steps = [("scale", scale), ("select", selector), ("standardise", StandardScaler())]
        return Pipeline(steps), {f"select__{name}": values for name, values in grid.items()}

    best: list[float] = list(sizes)
    information = partial(mutual_info_classif, random_state=seed)
    by_importance = partial(SelectFromModel, threshold=-np.inf)
    lasso = Lasso(selection="random", tol=1e-3, random_state=seed)
    return {
        "univariate": choice(MinMaxScaler(), SelectKBest(chi2), k=best),
        "mutual-information": choice(None, SelectKBest(information), k=best),
        "anova": choice(None, SelectKBest(f_classif), k=best),
        "pca": choice(
            standard,
            PCA(random_state=seed),
            n_components=[min(size, rows // 2, columns) for size in (32, 128, 512)],
        ),
        "xgboost": choice(None, by_importance(_boosted(seed)), max_features=best),
        "lasso": choice(standard, SelectFromModel(lasso), estimator__alpha=[0.002, 0.005, 0.02]),
        "random-forest": choice(
            None, by_importance(RandomForestClassifier(random_state=seed)), max_features=best
        ),
        "variance": choice(None, SelectKBest(variance), k=best),
        # For two classes of one size it ranks as ANOVA does, and only δ sets it apart.
        "bregman": choice(None, BregmanSelector(), limit=best, delta=[0.5, 1.0]),
        "none": choice(None, None),
    }


def classifiers(seed: int) -> Choices:
    return {
        "MLP": (
            MLPClassifier((128, 32), early_stopping=True, random_state=seed),
            {"alpha": [0.01, 1.0, 5.0, 15.0]},
        ),
        "XGBoost": (_boosted(seed), {"max_depth": [2, 4, 6]}),
        "SVM": (
            # As one matrix product, the kernel takes a fraction of libsvm's own time.
            CalibratedClassifierCV(SVC(kernel=rbf_kernel), cv=3, ensemble=False),
            {"estimator__C": [0.3, 1.0, 3.0, 10.0]},
        ),
        "Random forest": (RandomForestClassifier(random_state=seed), {"min_samples_leaf": [1, 5]}),
        "Naive Bayes": (GaussianNB(), {"var_smoothing": [1e-9, 1.0]}),
    }


def _boosted(seed: int) -> Estimator:
    return XGBClassifier(
        n_estimators=150,
        learning_rate=0.1,
        max_depth=3,
        max_bin=32,
        colsample_bytree=0.3,
        random_state=seed,
    )
