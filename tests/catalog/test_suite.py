import numpy as np
import pandas as pd
import pytest
from pymoo.indicators.hv import HV

import costfront as cf
from costfront.catalog.fronts import attach_front, stored_tradeoff
from costfront.catalog.suite import FOLDER, read_spec

COSLAP, MOBA = cf.list_problems("coslap"), cf.list_problems("moba")
GROUPED, MULTICLASS = cf.list_problems("grouped"), cf.list_problems("multiclass")
SPARSE, L1 = cf.list_problems("sparse"), cf.list_problems("l1")
TRADEOFF, CAPPED = cf.list_problems("tradeoff"), cf.list_problems("capped")
SLOW = ["sparse/fars-crossed", "sparse/splice-graph", "l1/sylva", "l1/sylva-thousandth"]


def test_the_suite_is_listed_with_credit():
    assert min(len(COSLAP), len(MOBA)) >= 12
    assert list(cf.list_problems().index) == [
        *COSLAP.index,
        *MOBA.index,
        *GROUPED.index,
        *MULTICLASS.index,
        *SPARSE.index,
        *L1.index,
        *cf.list_problems("large").index,
        *TRADEOFF.index,
        *CAPPED.index,
    ]
    assert set(cf.list_problems()) >= {*COSLAP, *MOBA, *GROUPED, *MULTICLASS, *SPARSE, *L1}
    assert cf.list_problems()[["description", "source", "credit"]].all(axis=None)


@pytest.mark.parametrize("name", COSLAP.index)
def test_recorded_optima_are_recomputed(name):
    problem, record = cf.get_problem(name), read_spec(FOLDER / f"{name}.toml")["record"]
    solution = problem.solve("newton")
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(record["objective"], rel=1e-9)
    assert problem.X.shape == (record["rows"], record["features"])
    assert list(record["confirmed_by"].values()) == pytest.approx(
        [solution.objective] * 2, rel=2e-6
    )


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", SPARSE.index.append(L1.index).drop(SLOW))
def test_sparse_and_l1_instances_match_their_records(name):
    problem, record = cf.get_problem(name), read_spec(FOLDER / f"{name}.toml")["record"]
    solution = problem.solve("newton")
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(record["objective"], rel=1e-9)
    assert problem.X.shape == (record["rows"], record["features"])
    assert (problem.X != 0).sum() == record["nonzeros"]
    # The files say how their penalties were chosen.
    if name in L1.index:
        assert np.count_nonzero(solution.coef) == record["support"] < record["features"]
        divisor = {"hundredth": 100, "thousandth": 1000}.get(name.split("-")[-1], 20)
        largest = np.abs(problem.gradient(np.zeros(problem.n_variables))).max()
        assert problem.l1 == pytest.approx(largest / divisor, rel=0.02)
    else:
        mean_square = (problem.X.data**2).sum() / record["rows"]
        assert problem.lambda_h == pytest.approx(mean_square / 100 / record["rows"], rel=0.02)


@pytest.mark.parametrize("name", [*SPARSE.index, *L1.index])
def test_two_other_solvers_reached_the_record(name):
    record = read_spec(FOLDER / f"{name}.toml")["record"]
    reached = list(record["confirmed_by"].values())
    assert reached == pytest.approx([record["objective"]] * 2, rel=2e-6)
    assert min(reached) >= record["objective"] - record["gap"]


def test_the_sparse_and_l1_instances_span_sizes():
    assert min(len(SPARSE), len(L1)) >= 4
    assert SPARSE.rows.max() >= 100_000
    assert min(SPARSE.features.max(), L1.features.max()) >= 50_000
    assert SPARSE.drop(columns="active_bounds").notna().all(axis=None)
    assert L1.drop(columns="active_bounds").notna().all(axis=None)
    assert not SPARSE.needs_data_extra.all()
    assert not L1.needs_data_extra.all()
    coef = cf.get_problem("l1/pima-bounded").solve("newton").coef
    assert (coef.min(), coef.max()) == (0, 0.5)


@pytest.mark.parametrize("name", TRADEOFF.query("rows * features < 4e6").index)
def test_a_stored_proof_is_that_of_its_instance(name):
    tradeoff = cf.get_problem(name)
    assert stored_tradeoff(tradeoff.problem, FOLDER / f"{name}.toml") is not None
    fresh = tradeoff.problem.tradeoff()
    volume = HV(ref_point=np.full(2, np.log(2)))(fresh.outer_front())
    assert volume == pytest.approx(TRADEOFF.loc[name, "hypervolume_bound"], rel=1e-4)
    assert fresh.xu.max() == tradeoff.xu.max() == TRADEOFF.loc[name, "box"]


@pytest.mark.parametrize("name", CAPPED.query("rows * features < 1.7e6").index)
def test_a_capped_optimum_is_recomputed_and_was_confirmed(name):
    record = read_spec(FOLDER / f"{name}.toml")["record"]
    objective = cf.get_problem(name).solve("newton").objective
    assert objective == pytest.approx(record["objective"], rel=1e-9)
    assert min(record["confirmed_by"].values()) == pytest.approx(objective, rel=2e-6)


def test_a_users_file_can_be_a_tradeoff_or_capped(own):
    table = "x,y\n-2,0\n1,0\n-1,1\n2,1\n"
    assert cf.get_problem(own("tradeoff", table, "", "lambda_g = 0")).n_obj == 2
    path = own("capped", table, "", "lambda_g = 0")
    with pytest.raises(ValueError, match="cap = "):
        cf.get_problem(path)
    assert cf.get_problem(path, cap=0.2).solve().status == "optimal"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ('method = "one-hot"', [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 1]]),
        (
            'method = "one-hot"\ncross = "p"',
            [[1, 0, 1, 0, 1, 0, 0], [1, 0, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 0, 1]],
        ),
        ('method = "substrings"\nlengths = [2, 2]', np.eye(3)),
    ],
)
def test_a_table_becomes_sparse_rows(own, steps, expected):
    path = own("sparse", "p,q,y\na,u,0\na,v,1\nb,v,1\n", "header = true", "lambda_g = 0")
    with pytest.raises(ValueError, match="needs sparse rows"):
        cf.get_problem(path)
    path.write_text(f"{path.read_text()}\n[preprocessing]\n{steps}")
    np.testing.assert_allclose(cf.get_problem(path).X.toarray(), expected)


@pytest.mark.parametrize("name", MOBA.index)
def test_recorded_fronts_are_recomputed(name):
    F = cf.get_problem(name).pareto_front()
    assert len(F) == MOBA.loc[name, "front_size"]
    assert HV(ref_point=np.ones(2))(F) == pytest.approx(MOBA.loc[name, "hypervolume"], abs=1e-12)


def test_overrides_and_near_names():
    assert cf.get_problem("moba/pima", max_reject_pos=0.1).allowed_rejections == (26, 100)
    assert cf.get_problem("coslap/pima", phi=0.9).phi == 0.9
    with pytest.raises(ValueError, match="Did you mean 'moba/pima'"):
        cf.get_problem("moba/pma")
    with pytest.raises(ValueError, match="Did you mean 'lambda_"):
        cf.get_problem("coslap/pima", lambda_=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind = moba", "line 1"),
        ('format = 4\nkind = "moba"', "Upgrade"),
        ('format = "1"\nkind = "moba"', "must be a number"),
        ('kind = "moba"', r"\[data\] needs"),
        ('kind = "moba"\n[setings]', "Did you mean 'settings'"),
        ('kind = "moba"\ndata = "pima"', "must be a table"),
        ('kind = "moba"\n[data]\ndataset = "pima"', "one column of scores"),
        ('kind = "moba"\n[preprocessing]\nmethod = "none"', r"\[preprocessing\] has no meaning"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ValueError, match=f"mine.toml: .*{message}"):
        cf.get_problem(tmp_path / "mine.toml")


@pytest.fixture
def write(tmp_path):
    """A problem over 72 rows of one label, with high scores, and 28 of another."""

    def write(labels, data="", settings="", kind="coslap"):
        rows = [f"{100 - k},000;{labels[k >= 72]}\n" for k in range(100)]
        (tmp_path / "rows.csv").write_text("x;y\n" + "".join(rows))
        (tmp_path / "mine.toml").write_text(
            f'kind = "{kind}"\n[data]\nfile = "rows.csv"\nthousands = ","\n{data}\n'
            f"[settings]\n{settings}"
        )
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize(
    ("labels", "data", "settings", "positives"),
    [
        ("10", "", "pos_label = 1", 72),
        ("10", "", "pos_label = 0", 28),
        ("12", "", "pos_label = 1", 72),
        ("ab", "", 'pos_label = "a"', 72),
        ("ab", 'pos_label = "a"', "pos_label = 1", 72),
        ("10", "", 'pos_label = "minority"', 28),
        ("10", 'pos_label = "minority"', "", 28),
    ],
)
def test_pos_label_is_spelled_as_in_the_file(write, labels, data, settings, positives):
    assert (cf.get_problem(write(labels, data, settings)).y > 0).sum() == positives


def test_a_moba_file_takes_pos_label_and_thousands(write):
    limits = "max_reject_pos = 0.5\nmax_reject_neg = 0.5"
    problem = cf.get_problem(write("10", settings=f"pos_label = 1\n{limits}", kind="moba"))
    assert problem.allowed_rejections == (36, 14)
    assert problem.scores.max() == 100_000


def test_two_pos_labels_conflict_unless_one_overrides(write):
    path = write("12", "pos_label = 2", "pos_label = 1")
    with pytest.raises(ValueError, match="Keep one of the two"):
        cf.get_problem(path)
    assert (cf.get_problem(path, pos_label=1).y > 0).sum() == 72


@pytest.mark.parametrize(("label", "positives"), [("positive", 174), ("minority", 174), (0, 338)])
def test_pos_label_of_a_named_set(label, positives):
    assert (cf.get_problem("coslap/pima", pos_label=label).y > 0).sum() == positives


def test_the_suite_spans_sizes():
    assert (GROUPED.variables.min(), MULTICLASS.objectives.min()) == (4, 3)
    assert GROUPED.variables.max() >= 100
    assert (GROUPED.variables >= 16).sum() >= 8
    assert MULTICLASS.objectives.max() >= 7
    assert max(GROUPED.front_size.max(), MULTICLASS.front_size.max()) <= 20_000


@pytest.mark.parametrize("name", [*GROUPED.index, *MULTICLASS.index])
def test_an_instance_matches_its_record_and_its_rows(name):
    path = FOLDER / f"{name}.toml"
    problem, spec = cf.get_problem(name), read_spec(path)
    assert attach_front(problem, path) == path.with_suffix(".npz").exists()
    front, record = problem.exact_front(), spec["record"]
    rows = pd.read_csv(path.parent / spec["data"]["file"])
    assert front.thresholds.shape == (record["front_size"], record["variables"])
    assert (len(rows), front.F.shape[1]) == (record["rows"], record["objectives"])
    if problem.n_obj <= 4:
        assert HV(ref_point=np.ones(problem.n_obj))(front.F) == pytest.approx(record["hypervolume"])
    F, G = problem.evaluate(front.thresholds)
    np.testing.assert_array_equal(F, front.F)
    assert (G <= 0).all()

    some = slice(None, None, len(front) // 20 + 1)
    true = np.unique(rows.pop("label"), return_inverse=True)[1]
    for thresholds, rates in zip(front.thresholds[some], front.F[some], strict=True):
        if "group" in rows:
            t1, t2 = thresholds.reshape(-1, 2)[pd.factorize(rows.group, sort=True)[0]].T
            said = np.select([rows.score > t2, rows.score <= t1], [1, 0], -1)
        else:
            best, highest = rows.to_numpy().argmax(axis=1), rows.to_numpy().max(axis=1)
            said = np.where(highest > thresholds[best], best, -1)
        for k, rate in enumerate(rates):
            answers = said[(true == k) & (said >= 0)]
            assert rate == pytest.approx(np.mean(answers != k) if len(answers) else 1)


@pytest.fixture
def own(tmp_path):
    def own(kind, rows, data="", settings=""):
        (tmp_path / "rows.csv").write_text(rows, "utf-8")
        text = f'kind = "{kind}"\n[data]\nfile = "rows.csv"\n{data}\n[settings]\n{settings}'
        (tmp_path / "mine.toml").write_text(text)
        return tmp_path / "mine.toml"

    return own


PORTS = "port,score,y\nA,0.1,no\nA,0.4,yes\nB,0.6,no\nB,0.9,yes\n"
PETS = "cat,dog,fox,y\n.8,.1,.1,cat\n.1,.7,.2,dog\n.2,.2,.6,fox\n"


@pytest.mark.parametrize(
    ("written", "groups"),
    [(("10", "9"), [9, 10]), (("007", "7"), ["007", "7"]), (("NA", "DE"), ["DE", "NA"])],
)
def test_a_grouped_file_from_a_spreadsheet(own, written, groups):
    rows = "\ufeffHeld;Score;Port\nno;0,1;{0}\nYes;0,4;{0}\nno;0,6;{1}\nYes;0,9;{1}\n;0,5;\n"
    data = 'target = "held"\ngroups = "port"'
    problem = cf.get_problem(own("grouped", rows.format(*written), data, 'pos_label = "yes"'))
    assert problem.groups.tolist() == groups
    assert sorted(problem.scores[problem.y == 1]) == [0.4, 0.9]
    assert problem.pareto_front().tolist() == [[0, 0]]


@pytest.mark.parametrize("kind", ["grouped", "large"])
def test_several_columns_make_groups_of_tuples(own, kind):
    rows = "port,pier,score,y\nA,10,0.1,no\nA,10,0.4,yes\nA,9,0.6,no\nA,9,0.7,yes\nB,9,0.8,no\n"
    problem = cf.get_problem(own(kind, rows, 'groups = ["port", "pier"]'))
    assert problem.groups.tolist() == [("A", 9), ("A", 10), ("B", 9)]
    rule = problem.solve("isotonic").best("gmean")
    assert rule.decide([0.4, 0.4], [("A", 10), ("A", 9)]).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("header", "labels", "caps", "expected"),
    [
        ("10;2;1", ["10", "2.0", "1"], "1 = 0.1, 2 = 0.2, 10 = 0.3", {1: 0.1, 2: 0.2, 10: 0.3}),
        ("C;B;A", "cba", "c = 0.3, A = 0.1, b = 0.2", {"a": 0.1, "b": 0.2, "c": 0.3}),
        ("p;q;r", "123", "1 = 0.1, 2 = 0.2, 3 = 0.3", {1: 0.1, 2: 0.2, 3: 0.3}),
    ],
)
def test_columns_and_caps_are_matched_to_labels(own, header, labels, caps, expected):
    rows = "{};y\n0,8;0,1;0,1;{}\n0,1;0,7;0,2;{}\n0,2;0,2;0,6;{}\n0,3;0,3;0,4;?\n"
    settings = f"max_reject_class = {{{caps}}}"
    path = own("multiclass", rows.format(header, *labels), "header = true", settings)
    problem = cf.get_problem(path)
    assert problem.max_reject_class == expected
    assert problem.pareto_front().tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("kind", "rows", "data", "settings", "message"),
    [
        ("grouped", PORTS, "", "", "needs groups"),
        ("grouped", PORTS, 'group = "port"', "", "Did you mean 'groups'"),
        ("grouped", PORTS, 'groups = "prot"', "", "groups names 'prot', which is no column"),
        ("grouped", PORTS, 'groups = "y"', "", "is the target"),
        ("large", PORTS, "groups = []", "", "needs groups"),
        ("large", PORTS, 'groups = ["port", 1]', "", "needs groups"),
        ("large", PORTS, 'groups = ["port", "flag"]', "", "'flag', which is no column"),
        ("large", PORTS, 'groups = ["port", "Port"]', "", "a column twice"),
        ("grouped", PORTS + ",0.5,no\n", 'groups = "port"', "", "empty in 1 of"),
        ("multiclass", PETS, 'drop = ["fox"]', "", "a column of numbers for each class"),
        ("multiclass", PETS.replace("cat,dog", "dog,kitten"), "", "", "only some of the classes"),
        ("multiclass", PETS, "", "max_reject_class = {cat = 0.1}", "a cap for each class"),
        ("multiclass", PETS, "", "max_reject_class = {cat = 0.1, CAT = 0.2}", "twice"),
        ("multiclass", PETS, 'pos_label = "cat"', "", "Unknown key 'pos_label'"),
    ],
)
def test_mistakes_in_files_of_groups_and_classes(own, kind, rows, data, settings, message):
    with pytest.raises(ValueError, match=f"mine.toml: .*{message}"):
        cf.get_problem(own(kind, rows, data, settings))


def test_a_data_file_is_told_from_a_problem_file(tmp_path):
    (path := tmp_path / "a9a").write_text("+1 1:1\n-1 2:1\n")
    with pytest.raises(ValueError, match=r"name it under \[data\] in a TOML file"):
        cf.get_problem(str(path))


def test_input_past_a_limit_keeps_its_class(own, tmp_path):
    wide = ",".join(["1"] * 100_001) + "\n"
    (tmp_path / "ships.toml").write_text(
        'kind = "coslap"\n[data]\ndataset = "synthetic-ships"\nn_labeled = 1_000_000_000'
    )
    with pytest.raises(cf.TooLargeError, match=r"mine.toml: rows.csv: line 1: 100,000 columns"):
        cf.get_problem(own("coslap", wide * 2, "header = false"))
    with pytest.raises(cf.TooLargeError, match=r"ships.toml: That is .* ships"):
        cf.get_problem(tmp_path / "ships.toml")
