"""What users stored with a release must open in every later one. Never regenerate these files."""

import io
import pickle
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from packaging.version import Version
from sklearn.base import clone

import costfront as cf

import samples

STORED = Path(__file__).with_name("stored")
SAMPLED = ["0.3", "0.4", "0.5"]  # the releases that samples.py has stored
SCORES, LABELS = [1, 2, 3, 4, 5, 6], ["well", "well", "ill", "well", "ill", "ill"]


def test_pickles_of_version_0_1():
    stored = pickle.loads((STORED / "objects-0.1.pickle").read_bytes())
    assert stored["rule"].decide(SCORES).tolist() == [-1, -1, 0, 0, 1, 1]
    assert stored["rule"].evaluate(SCORES, LABELS).tp == 2
    assert stored["front"].best() == stored["moba"].cheapest(stored["costs"]) == stored["rule"]
    assert stored["moba"].solve(termination=("n_gen", 3), seed=0).F.tolist() == [[0, 0]]
    assert stored["coslap"].solve("newton").objective == pytest.approx(stored["solution"].objective)


def test_problem_files_of_format_1():
    assert cf.get_problem(STORED / "moba.toml").pareto_set().tolist() == [[2.5, 4.5]]
    direct = cf.CosLapLRProblem(
        [[s] for s in SCORES[1:]], LABELS[1:], X_unlabeled=[[1]], phi=0.8, pos_label="ill"
    )
    assert cf.get_problem(str(STORED / "coslap.toml")).objective([0.3]) == direct.objective([0.3])


def load(name):
    return pickle.loads((STORED / name).read_bytes())


def load_tables(name):
    """These hold pandas' and scikit-learn's own objects, which older releases may not open."""
    try:
        return load(name)
    except Exception as error:
        if Version(sklearn.__version__) < Version("1.9") or Version(pd.__version__) < Version("3"):
            pytest.skip(f"A newer pandas or scikit-learn stored it: {error}")
        raise


def again(stored):
    return pickle.loads(pickle.dumps(stored))


@pytest.mark.parametrize("through", [lambda stored: stored, again], ids=["as stored", "again"])
def test_models_of_version_0_1(through):
    stored = through(load("models-0.1.pickle"))
    X, y, expected = np.array(stored["X"]), stored["y"], stored["expected"]
    assert stored["coslaplr"].predict_proba(X) == pytest.approx(np.array(expected["proba"]))
    assert stored["coslaplr"].pos_label_ == "fraud"
    assert stored["twinsvm"].decision_function(X) == pytest.approx(expected["twinsvm"])
    moba = stored["moba"]
    assert moba.decide(X).tolist() == expected["decide"]
    assert moba.reselect("gmean").predict(X).tolist() == expected["predict"]
    assert clone(moba).fit(X, y).decide(X).tolist() == expected["decide"]
    assert stored["problem"].pareto_front().tolist() == expected["front"]
    assert stored["problem"].pareto_set().tolist() == expected["set"]
    assert stored["unconstrained"].evaluate(np.array(expected["set"])).tolist() == expected["front"]
    assert stored["confident"].allowed_rejections == expected["allowed"]
    assert (
        stored["problem"].exact_front().best().evaluate(stored["scores"], y) == stored["confusion"]
    )
    coslap = stored["coslap"]
    assert coslap.objective(np.ones(coslap.n_variables)) == pytest.approx(expected["objective"])
    for front in stored["searched"].values():
        last = front.history[-1]
        F = last.problem.evaluate(last.pop.get("X"), return_values_of=["F"])
        assert F.tolist() == last.pop.get("F").tolist()


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("through", [lambda stored: stored, again], ids=["as stored", "again"])
@pytest.mark.parametrize("under", ["1.6", "1.9", "1.9-pyarrow"])
def test_tables_and_preprocessors_of_version_0_1(under, through):
    stored = through(load_tables(f"tables-0.1-sklearn-{under}.pickle"))
    found = stored["preprocessor"].transform(stored["frame"]).to_numpy()
    assert found == pytest.approx(np.array(stored["expected"]["X"]))
    assert stored["search"].best(0.5) == stored["expected"]["best"]
    assert (len(stored["dataset"].X), stored["dataset"].y.sum()) == (40, 8)


@pytest.fixture(scope="module", params=["as stored", "again"])
def kept(request):
    """Each object of release 0.2, beside what it gave then."""
    stored = load("models-0.2.pickle")
    return stored if request.param == "as stored" else again(stored)


def test_problems_and_forms_of_version_0_2(kept):
    for problem, F, thresholds in kept["problems"].values():
        assert problem.pareto_front().tolist() == F
        assert problem.pareto_set().tolist() == thresholds
    assert len(kept["forms"]) == 12
    for form, X, F in kept["forms"].values():
        assert form.evaluate(np.array(X), return_values_of=["F"]).tolist() == F


def test_fronts_of_version_0_2(kept):
    for (_, form), (front, table) in kept["fronts"].items():
        assert front.to_frame().to_dict("list") == table
        assert len(front.history) == (0 if form == "exact" else 2)
        for generation in front.history:
            F = generation.problem.evaluate(generation.pop.get("X"), return_values_of=["F"])
            assert F.tolist() == generation.pop.get("F").tolist()


def test_rules_of_version_0_2(kept):
    rows = kept["rows"]
    rule, confusion = kept["rules"]["single"]
    assert rule.evaluate(rows["scores"], rows["y"]) == confusion
    rule, confusion = kept["rules"]["grouped"]
    assert rule.evaluate(rows["scores"], rows["y"], rows["ports"]) == confusion
    rule, confusion = kept["rules"]["multiclass"]
    found = rule.evaluate(rows["class_scores"], rows["animals"])
    assert found.matrix.tolist() == confusion.matrix.tolist()
    assert found.rejected.tolist() == confusion.rejected.tolist()


def test_coslap_problems_of_version_0_2(kept):
    for problem, solution in kept["fits"].values():
        at_stored = problem.objective(solution.coef, solution.intercept)
        assert at_stored == pytest.approx(solution.objective, rel=1e-12)
        assert problem.solve("newton").objective == pytest.approx(solution.objective, rel=1e-9)
    unbuilt, solution = kept["fits"]["graph not yet built"]
    assert unbuilt.replace(lambda_g=0.1).solve("newton").objective > solution.objective


def test_estimators_of_version_0_2(kept):
    X, y = np.array(kept["rows"]["X"]), kept["rows"]["y"]
    for model, method, expected in kept["models"].values():
        assert getattr(model, method)(X) == pytest.approx(expected)
    scorer, score = kept["scorer"]
    assert scorer(kept["models"]["grouped"][0], X, y) == pytest.approx(score)


def test_public_names_that_version_0_2_stored_by_reference(kept):
    for name, stored in kept["public"].items():
        assert stored is attrgetter(name)(cf)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_tables_and_preprocessors_of_version_0_2():
    stored = load_tables("tables-0.2-sklearn-1.9.pickle")
    expected = stored["expected"]
    found = stored["preprocessor"].transform(stored["frame"]).to_numpy()
    assert found == pytest.approx(np.array(expected["X"]))
    assert stored["search"].best(0.5) == expected["best"]
    assert stored["multiclass"].decide(stored["class_scores"]).tolist() == expected["decide"]
    assert (len(stored["dataset"].X), stored["dataset"].y.sum()) == (40, 8)


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("costfront"):
            assert name in cf.__all__
        return super().find_class(module, name)


def test_new_pickles_hold_public_classes_and_no_cache():
    stored = load("objects-0.1.pickle") | load("models-0.1.pickle")
    del stored["searched"], stored["unconstrained"]  # pymoo's snapshots hold the forms
    stored["moba"].algorithm = None
    PublicOnly(io.BytesIO(pickle.dumps(stored))).load()
    problem = cf.MOBAProblem(stored["scores"], stored["y"], pos_label="fraud")
    size = len(pickle.dumps(problem))
    problem.gap(problem.solve(termination=("n_gen", 2), seed=0))
    assert len(pickle.dumps(problem)) == size


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        cf.Rule(0, 1).__setstate__({"version": 99})


def assert_same(found, expected):
    for new, old in zip(found, expected, strict=True):
        if np.asarray(old).dtype.kind == "f":
            np.testing.assert_allclose(new, old, rtol=1e-7, atol=1e-10)
        else:
            assert new == old


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.filterwarnings("ignore::costfront.CostfrontWarning")
@pytest.mark.parametrize("through", [lambda stored: stored, again], ids=["as stored", "again"])
@pytest.mark.parametrize("release", SAMPLED)
@pytest.mark.parametrize("kind", ["models", "tables"])
def test_samples_give_what_they_gave(kind, release, through):
    (file,) = STORED.glob(f"{kind}-{release}*.pickle")
    opened = load(file.name) if kind == "models" else load_tables(file.name)
    for label, (stored, gave) in through(opened).items():
        print(label)
        assert_same(samples.gives(stored), gave)


@pytest.mark.parametrize("release", SAMPLED)
def test_public_names_that_were_stored_by_reference(release):
    for name, stored in load(f"names-{release}.pickle").items():
        assert stored is attrgetter(name)(cf)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.filterwarnings("ignore::costfront.CostfrontWarning")
def test_studies_and_a_pipeline_of_version_0_4():
    """Joined to published runs, with failures, with limits, of a cap and of pymoo's problems."""
    stored = load_tables("studies-0.4.pickle")
    for table, gave in stored["studies"].values():
        assert_same(samples.gives(table), gave)
    pipeline, rows, risks = stored["pipeline"]
    assert pipeline[-1].predict_risk(pipeline[0].transform(rows)) == pytest.approx(risks)
    table = cf.studies.compare_algorithms(
        "tradeoff/haberman", stored["rivals"], seeds=[0], n_evals=200
    )
    assert table["error"].isna().all()


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("name", ["tables-0.3-sklearn-1.9.pickle", "studies-0.4.pickle"])
def test_each_stored_study_gets_a_report(name, tmp_path, monkeypatch):
    monkeypatch.setattr("costfront.reports.files.save_figure", lambda draw, pdf: b"")
    stored = load_tables(name)
    found = [it for it, _ in stored.get("studies", stored).values() if isinstance(it, pd.DataFrame)]
    studies = [table for table in found if "problem" in table]
    assert studies
    for table in studies:
        assert "Ranking by" in cf.report(table, tmp_path).read_text("utf-8")


def test_tables_that_version_0_4_wrote_as_csv():
    algorithms = cf.studies.summarize(pd.read_csv(STORED / "algorithms-0.4.csv.gz"))
    assert algorithms["hv_ratio"].round(4).to_dict() == {
        "NSGA-II": 0.9655,
        "coordinate search": 0.9848,
        "mine": 0.9417,
        "C-TAEA": 0.7103,
        "broken": 0,
    }
    solvers = cf.studies.summarize(pd.read_csv(STORED / "solvers-0.4.csv.gz"), metric="gap")
    assert solvers["mean_rank"].to_dict() == {
        "CLARABEL": 1.5,
        "newton": 1.5,
        "saga": 3,
        "descent": 4,
        "fails": 5,
    }
