"""One of everything that users store, and what each gives. Run it once for each release:

python tests/samples.py
"""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import clone

import costfront as cf

if __name__ == "__main__":
    pd.options.mode.string_storage = "python"  # or the tables would open only with pyarrow

# RandomState gives the same numbers in every release of NumPy.
RANDOM = np.random.RandomState(0)
RARE = RANDOM.random_sample(160) < 0.3
X = RANDOM.normal(size=(160, 3)) + np.outer(RARE, [1.5, 0, 0])
WORDS = np.where(RARE, "detained", "released")
PORTS = np.resize(["Le Havre", "LE HAVRE", "Oslo"], 160)
ANIMALS = np.resize(["cat", "dog", "fox"], 160)
CLASS_SCORES = RANDOM.normal(size=(160, 3)) + 2 * (ANIMALS[:, None] == np.unique(ANIMALS))
WITH_GROUPS = np.column_stack([X, np.arange(160) % 8])
COSTS = {"fp": 1, "fn": 4, "rp": 0.3, "rn": 0.3}
FLAGS = pd.DataFrame({"age": X[:, 1], "flag": np.resize(["Panama", "PANAMA", "Malta"], 160)})
NEW_FLAGS = pd.DataFrame({"age": 1.0, "flag": ["Panama", "PANAMA", "panama ", "MALTA", "Peru"]})


def models():
    """Objects that hold nothing of pandas' or scikit-learn's, and so open under any version."""
    costs = cf.Costs(**COSTS)
    problems = {
        "moba, max_reject alone": cf.MOBAProblem(X[:, 0], RARE, max_reject=0.4),
        "moba, words": cf.MOBAProblem(X[:, 0], WORDS),
        "moba, confidence": cf.MOBAProblem(X[:, 0], RARE, max_reject=0.4, confidence=0.6),
        "grouped, two spellings": cf.GroupedMOBAProblem(X[:, 0], RARE, PORTS, max_reject=0.3),
        "multiclass": cf.MulticlassMOBAProblem(CLASS_SCORES, ANIMALS, max_reject=0.4),
        "coslap, words": cf.CosLapLRProblem(X, WORDS, phi=0.8, fit_intercept=True),
        "coslap, l1": cf.CosLapLRProblem(X, RARE, l1=0.01, bounds=(0, None), lambda_g=0),
    }
    made = dict(problems)
    for name in ("moba, max_reject alone", "grouped, two spellings", "multiclass"):
        problem = problems[name]
        for form in ("ranks", "quantiles", "plain", "unconstrained"):
            made[f"{name}: {form}"] = problem.form(form)
        made[f"{name}: scrambled"] = problem.form("scrambled", seed=3)
        how = {"termination": ("n_gen", 2), "seed": 1, "form": "scrambled", "save_history": True}
        made[f"{name}: front"] = problem.solve(cf.paper_nsga2(6), **how)
        made[f"{name}: rule"] = problem.exact_front().best()

    tradeoff = problems["coslap, words"].tradeoff()
    capped = problems["coslap, words"].capped(0.2)
    made |= {
        "tradeoff": tradeoff,
        "tradeoff: scrambled": tradeoff.form("scrambled", seed=3),
        "tradeoff: front": tradeoff.front(tradeoff.pareto_set()[::10]),
        "capped": capped,
        "capped: solution": capped.solve(lambda problem: np.ones(4)),
    }

    plain = cf.CosLapLR(lambda_g=0)
    estimators = {
        "CosLapLR, words": (cf.CosLapLR(), X, WORDS),
        "KernelCosLapLR, words": (cf.KernelCosLapLR(n_components=12), X, WORDS),
        "TwinSVM": (cf.TwinSVM(C=0.1), X + 5, WORDS),
        "TwinSVM, rbf": (cf.TwinSVM(kernel="rbf", C=0.1), X[:40], WORDS[:40]),
        "MOBAClassifier, max_reject alone": (
            cf.MOBAClassifier(plain, max_reject=0.4, select=costs, cv=0.5, random_state=0),
            X,
            RARE,
        ),
        "MOBAClassifier, words": (cf.MOBAClassifier(plain, random_state=0), X, WORDS),
        "MOBAClassifier, small groups": (
            cf.MOBAClassifier(plain, by=3, cv=0.5, algorithm="exact", random_state=0),
            WITH_GROUPS,
            RARE,
        ),
        "MulticlassMOBAClassifier": (
            cf.MulticlassMOBAClassifier(plain, max_reject=0.4, random_state=0),
            X,
            RARE,
        ),
    }
    made |= {name: model.fit(rows, y) for name, (model, rows, y) in estimators.items()}
    return made | {
        "solution": problems["coslap, words"].solve("newton"),
        "costs": costs,
        "scorer": cf.cost_scorer(costs),
        "confusion": cf.Rule(0, 1).evaluate(X[:, 0], RARE),
        "multiclass confusion": made["multiclass: rule"].evaluate(CLASS_SCORES, ANIMALS),
        "algorithm": cf.paper_nsga2(6),
        "error": cf.TooLargeError("too large"),
    }


def tables():
    """Objects that hold pandas' or scikit-learn's own."""
    grid = {"phi": 0.7, "lambda_h": [0.01, 1], "lambda_g": 0}
    algorithms = {"6": cf.paper_nsga2(6), "12": cf.paper_nsga2(12)}
    budget = {"seeds": range(4), "n_evals": 48, "checkpoints": 2, "keep_fronts": True}
    solvers = ["newton", "scipy:L-BFGS-B"]
    studies = {}
    for details in (False, True):
        studies[f"algorithms, details={details}"] = cf.studies.compare_algorithms(
            {"mine": cf.MOBAProblem(X[:, 0], RARE)}, algorithms, details=details, **budget
        )
        studies[f"solvers, details={details}"] = cf.studies.compare_solvers(
            {"mine": cf.CosLapLRProblem(X, RARE)}, solvers, trace=True, details=details
        )
    return studies | {
        "results": cf.studies.results_table(studies["algorithms, details=True"]),
        "preprocessor, two spellings": cf.datasets.make_preprocessor().fit(FLAGS),
        "search": cf.grid_search(X, RARE, grid=grid),
        "dataset": cf.datasets.Dataset(FLAGS, RARE, FLAGS[:3], "detained"),
    }


def gives(stored):
    """What a user would get from an object, as plain numbers and text."""
    return [np.asarray(value).tolist() for value in _values(stored)]


def _values(it):
    if isinstance(it, cf.CosLapLRProblem):
        return it.pos_label, it.objective(np.full(it.n_variables, 0.5)), it.solve("newton").coef
    if isinstance(it, cf.CappedProblem):
        return it.cap, it.constraint(np.ones(4)), it.solve("newton").objective
    if isinstance(it, cf.TradeoffFront):
        return it.X, it.F
    if hasattr(it, "variables"):  # a trade-off problem, or its form
        points = np.random.RandomState(1).uniform(it.xl, it.xu, (5, it.n_var))
        return it.evaluate(points)[0], it.variables(points), it.pareto_front()
    if hasattr(it, "allowed_rejections"):
        return it.allowed_rejections, it.pareto_front(), it.pareto_set()
    if hasattr(it, "n_var"):  # a form
        points = np.random.RandomState(1).uniform(it.xl, it.xu, (5, it.n_var))
        return *it.evaluate(points, return_values_of=["F", "G"]), it.thresholds(points)
    if hasattr(it, "history") and hasattr(it, "F"):
        last = it.history[-1]
        return it.F, it.thresholds, last.problem.evaluate(last.pop.get("X"))[0]
    if isinstance(it, cf.Rule):
        return [it.evaluate(X[:, 0], RARE).expected_cost(cf.Costs(**COSTS))]
    if isinstance(it, cf.GroupedRule):
        return [it.decide(X[:, 0], PORTS)]
    if isinstance(it, cf.MulticlassRule):
        return [it.decide(CLASS_SCORES)]
    if isinstance(it, cf.CosLapLR | cf.KernelCosLapLR):
        return it.pos_label_, it.predict_risk(X), it.predict(X)
    if isinstance(it, cf.TwinSVM):
        return [it.decision_function(X)]
    if isinstance(it, cf.MOBAClassifier | cf.MulticlassMOBAClassifier):
        return _values_of_classifier(pickle.loads(pickle.dumps(it)))
    if isinstance(it, cf.Solution):
        return it.coef, it.intercept, it.objective, it.gap, it.status
    if isinstance(it, cf.GridSearch):
        return it.best()["lambda_h"], it.table["fp"]
    if isinstance(it, cf.datasets.Dataset):
        return it.X["flag"].tolist(), it.y, it.X_unlabeled["age"]
    if isinstance(it, pd.DataFrame):
        return _values_of_table(it)
    if hasattr(it, "transform"):
        return it.transform(NEW_FLAGS), it.get_feature_names_out()
    if hasattr(it, "pop_size"):
        return [cf.MOBAProblem(X[:, 0], RARE).solve(it, ("n_gen", 1), seed=0).F.shape[1]]
    return [repr(it)]


def _values_of_classifier(model):
    rows = X if getattr(model, "by", None) is None else WITH_GROUPS
    values = [model.decide(rows), model.predict(rows), model.problem_.allowed_rejections]
    if isinstance(model, cf.MOBAClassifier):
        values.append(model.reselect(cf.Costs(**COSTS)).decide(rows))
    if model.max_reject is not None:  # Its settings keep their meaning in a new fit.
        values.append(clone(model).fit(rows, RARE).problem_.allowed_rejections)
    return values


def _values_of_table(table):
    if "problem" not in table:
        return [cf.studies.to_latex(table)]
    metric = "hv_ratio" if "algorithm" in table else "gap"
    summary = cf.studies.summarize(table, metric=metric).sort_index()
    return summary[metric], summary["runs"]


def public():
    """Classes and functions are stored by the name of their module."""
    modules = {"": cf} | {
        f"{name}.": getattr(cf, name) for name in ("baselines", "datasets", "plots", "studies")
    }
    found = {prefix + name: getattr(m, name) for prefix, m in modules.items() for name in m.__all__}
    return {name: value for name, value in found.items() if callable(value)}


def minor(version):
    return ".".join(version.split(".")[:2])


if __name__ == "__main__":
    warnings.simplefilter("ignore", cf.CostfrontWarning)
    release = minor(cf.__version__)
    files = {
        f"models-{release}": {name: (it, gives(it)) for name, it in models().items()},
        f"names-{release}": public(),
        f"tables-{release}-sklearn-{minor(sklearn.__version__)}": {
            name: (it, gives(it)) for name, it in tables().items()
        },
    }
    for name, content in files.items():
        with Path(__file__).with_name("stored").joinpath(f"{name}.pickle").open("xb") as file:
            pickle.dump(content, file, protocol=4)
