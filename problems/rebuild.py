"""Rewrite the [record] table and the stored front of each problem file, or check them.

    python problems/rebuild.py [NAME ...] [--scores] [--check]

Frozen scores are left as they are, unless they are missing or --scores is given.
"""

import argparse
import io
import json
import math
import pickle
import time
from decimal import ROUND_CEILING, Context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scoring import SHARED_DECIMALS, score_table
from witnesses import confirm

import costfront as cf
from costfront.catalog.fronts import attach_front, store_front, store_proof, stored_tradeoff
from costfront.catalog.kinds import coslap_arguments
from costfront.catalog.recipe import Recipe
from costfront.catalog.suite import read_spec
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import one_line
from costfront.multiobjective.hypervolume import hypervolume

SLOW_SECONDS = 0.5  # so that a front that is not stored takes under a second on slower machines too
RANDOM_POINTS = 20_000
POINTS_AT_ONCE = 200
WIDEST_GAP = 0.003  # of a large instance
WITHOUT_EXTRA = ("breast-cancer", "digits", "synthetic-ships")


def coslap_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The sizes, the Hessian's condition number and the optimum."""
    best = problem.solve("newton")
    condition = float(f"{np.linalg.cond(problem.hessian(best.coef, best.intercept)):.2g}")
    return (
        size_record(problem, path, spec)
        | {"condition": condition}
        | optimum_record(problem, best, path, spec)
    )


def sparse_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The sizes, the non-zeros of the labeled rows and the optimum."""
    best = problem.solve("newton")
    own = {"nonzeros": int((problem.X != 0).sum())}
    if problem.l1:
        own["support"] = int(np.count_nonzero(best.coef))
    return size_record(problem, path, spec) | own | optimum_record(problem, best, path, spec)


def size_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The rows and columns of a CosLapLR instance."""
    unlabeled = coslap_arguments(Recipe(path, spec, {}))["X_unlabeled"]
    return {
        "rows": len(problem.y),
        "positive_share": round(float(np.mean(problem.y > 0)), 4),
        "unlabeled": 0 if unlabeled is None else unlabeled.shape[0],
        "features": problem.n_features,
    }


def capped_record(capped: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The sizes, the cap and the optimum."""
    best = capped.solve("newton")
    sizes = size_record(capped, path, spec)
    return sizes | {"cap": capped.cap} | optimum_record(capped, best, path, spec)


def tradeoff_record(tradeoff: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The sizes, the box, and the share of the proven bound that the fits' chords lack."""
    F = tradeoff.pareto_front()
    coin = math.log(2)
    chords = np.trapezoid(coin - np.r_[F[:, 1], F[-1, 1]], np.r_[F[:, 0], coin])
    bound = hypervolume(tradeoff.outer_front(), coin)
    points = np.random.RandomState(0).uniform(tradeoff.xl, tradeoff.xu, (200, tradeoff.n_var))
    violations = tradeoff.evaluate(points, return_values_of=["G"]).clip(0).sum(axis=1)
    return size_record(tradeoff.problem, path, spec) | {
        "variables": tradeoff.n_var,
        "objectives": 2,
        "box": float(np.abs([tradeoff.xl, tradeoff.xu]).max()),
        "median_violation": float(f"{np.median(violations):.2g}"),
        "gap": rounded_up(1 - chords / bound),
        "hypervolume_bound": bound,
        "needs_data_extra": spec["data"].get("dataset") not in WITHOUT_EXTRA,
    }


def rounded_up(gap: float) -> float:
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(gap))


def optimum_record(problem: Any, best: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """Newton's optimum with its gap, and the objectives of two solvers that reach it too."""
    witnesses = confirm(problem, spec["kind"])
    needed = 1 if spec["kind"] == "capped" else 2  # Few solvers take a cap at every size.
    if best.status != "optimal" or len(witnesses) < needed:
        raise SystemExit(f"{path}: the optimum is not confirmed. {best}, {witnesses}")
    held = {}
    if getattr(problem, "bounds", None) is not None:
        held["active_bounds"] = int((best.coef == np.array(problem.bounds)).any(axis=0).sum())
    return held | {
        "objective": best.objective,
        "gap": float(f"{best.gap * 1.05:.1e}"),  # rounded upwards
        "needs_data_extra": spec["data"].get("dataset") not in WITHOUT_EXTRA,
        "confirmed_by": witnesses,
    }


def moba_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The scores' quality, the caps and the exact front."""
    return scores_record(problem) | front_record(problem)


def scores_record(problem: Any) -> dict[str, Any]:
    """The rows, the scores' quality and the caps of two classes."""
    rows = len(problem.y)
    line, _ = one_line(problem.scores, problem.y, 1)
    roc = Roc.of(line)
    return {
        "rows": rows,
        "positive_share": round(problem.n_pos / rows, 4),
        "distinct_scores": roc.last,
        "auc": round(roc.auc(), 4),
        "max_reject_pos": problem.max_reject_pos,
        "max_reject_neg": problem.max_reject_neg,
    }


def grouped_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The search space, and all that a MOBA instance records."""
    return space_record(problem) | moba_record(problem, path, spec)


def large_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """As for a grouped instance, with the two sides of the front in place of the exact one."""
    if problem.pareto_front() is not None:
        raise SystemExit(f'{path}: its exact front is within reach. Write kind = "grouped".')
    gap = problem.gap(problem.solve("isotonic"))
    if gap > WIDEST_GAP:
        raise SystemExit(f"{path}: its proven gap is {gap:.2g}, and may be {WIDEST_GAP} at most.")
    own = {
        "gap": rounded_up(gap),
        "hypervolume_bound": hypervolume(problem.outer_front()),
        "needs_data_extra": False,
    }
    return space_record(problem) | scores_record(problem) | own


def multiclass_record(problem: Any, path: Path, spec: dict[str, Any]) -> dict[str, Any]:
    """The search space, the scores' quality, the loosest class's cap and the exact front."""
    right = problem.classes[problem.scores.argmax(axis=1)] == problem.y
    own = {
        "rows": len(problem.y),
        "accuracy": round(float(right.mean()), 4),
        "max_reject_class": max(problem.max_reject_class.values()),
    }
    return space_record(problem) | own | front_record(problem)


def space_record(problem: Any) -> dict[str, Any]:
    """The size of the quantile form, and the share of its points that meet the caps."""
    # Unlike Generator's, this stream is the same in every NumPy release.
    random = np.random.RandomState(0)
    task = problem.form("quantiles")
    feasible = 0
    for _ in range(RANDOM_POINTS // POINTS_AT_ONCE):
        points = random.random_sample((POINTS_AT_ONCE, problem.n_var))
        G = task.evaluate(points, return_values_of=["G"])
        feasible += int((G <= 0).all(axis=1).sum())
    return {
        "variables": problem.n_var,
        "objectives": problem.n_obj,
        "feasible_share": feasible / RANDOM_POINTS,
        "max_reject": 1.0 if problem.max_reject is None else problem.max_reject,
    }


def front_record(problem: Any) -> dict[str, Any]:
    """The exact front's size, and its hypervolume up to 1 in every objective."""
    F = problem.exact_front().F
    return {"front_size": len(F), "hypervolume": hypervolume(F), "needs_data_extra": False}


RECORDS = {
    "coslap": coslap_record,
    "moba": moba_record,
    "grouped": grouped_record,
    "multiclass": multiclass_record,
    "sparse": sparse_record,
    "l1": sparse_record,
    "large": large_record,
    "tradeoff": tradeoff_record,
    "capped": capped_record,
}
STORED_KINDS = ("grouped", "multiclass")


def rebuild_scores(path: Path, spec: dict[str, Any], check: bool) -> list[str]:
    """Freeze the scores to six digits at most, or say that the frozen ones differ."""
    file = path.parent / spec["data"]["file"]
    text = score_table(spec, path.parent).to_csv(
        index=False, float_format="%.6g", lineterminator="\n"
    )
    if not check:
        file.write_text(text, "utf-8")
        return []
    tolerance = 1e-5
    if spec["kind"] == "large":
        tolerance += 10**-SHARED_DECIMALS  # a score may be rounded the other way
    frozen = pd.read_csv(file)
    try:
        pd.testing.assert_frame_equal(frozen, pd.read_csv(io.StringIO(text)), atol=tolerance)
    except AssertionError:
        return [f"{file.name} differs from the scores that [scoring] gives"]
    return []


def rebuild_front(problem: Any, path: Path, check: bool) -> list[str]:
    """Store the exact front if it is slow or was stored before, or say what is wrong with it."""
    start = time.process_time()
    exact = problem.exact_front()
    slow = time.process_time() - start > SLOW_SECONDS
    stored = path.with_suffix(".npz").exists()
    if not check and (slow or stored):
        store_front(problem, path)
    elif stored:
        twin = without_front(problem)
        if not attach_front(twin, path):
            return ["the stored front is damaged, or belongs to other scores or caps"]
        F, G = problem.evaluate(twin.pareto_set(), return_values_of=["F", "G"])
        if not np.array_equal(F, exact.F) or (G > 0).any():
            return ["the stored front is not the exact front"]
    return []


def rebuild_record(problem: Any, path: Path, spec: dict[str, Any], check: bool) -> list[str]:
    """Write the record, or list its entries that differ."""
    record = RECORDS[spec["kind"]](problem, path, spec)
    old = spec["record"]
    if check:
        return [
            f"{key} is recorded as {old.get(key)}, but is {record.get(key)}"
            for key in record | old
            if not agree(spec["kind"], key, old.get(key), record.get(key))
        ]
    lines = "".join(f"{key} = {toml_value(value)}\n" for key, value in record.items())
    head = path.read_text("utf-8").partition("[record]")[0].rstrip()
    path.write_text(f"{head}\n\n[record]\n{lines}", "utf-8")
    return []


def agree(kind: str, key: str, old: Any, new: Any) -> bool:
    if old is None or new is None:
        return False
    # A convex solver's vary with the machine, and were just tested.
    if key in ("gap", "confirmed_by") and kind not in ("large", "tradeoff"):
        return True
    return math.isclose(old, new, rel_tol=0.1 if key == "condition" else 1e-9)


def without_front(problem: Any) -> Any:
    """A copy that must compute its own front, since a pickle holds no caches."""
    return pickle.loads(pickle.dumps(problem))


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f'"{key}" = {entry}' for key, entry in value.items()) + " }"
    return json.dumps(value)


def rebuild(path: Path, scores: bool, check: bool) -> list[str]:
    """Rebuild one instance. With `check`, write nothing and return the mismatches."""
    spec = read_spec(path)
    faults = []
    if spec["scoring"]:
        missing = not (path.parent / spec["data"]["file"]).exists()
        if missing and check:
            return [f"{spec['data']['file']} is missing"]
        if missing or scores:
            faults += rebuild_scores(path, spec, check)
    problem = cf.get_problem(path)
    if spec["kind"] in STORED_KINDS:
        problem = without_front(problem)
        faults += rebuild_front(problem, path, check)
    if spec["kind"] == "tradeoff":
        if not check:
            store_proof(problem.problem.tradeoff(), path)
        problem = stored_tradeoff(problem.problem, path)
        if problem is None:
            return ["the stored proof is missing, or belongs to another problem"]
    return faults + rebuild_record(problem, path, spec, check)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as moba/pima; by default all")
    parser.add_argument("--scores", action="store_true", help="fit the scoring models again")
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a mismatch")
    args = parser.parse_args()
    folder = Path(__file__).parent
    paths = [folder / f"{name}.toml" for name in args.names] or sorted(folder.glob("*/*.toml"))
    if unknown := [str(path) for path in paths if not path.is_file()]:
        parser.error(f"there is no {', '.join(unknown)}. Give names from list_problems.")
    failed = False
    for path in paths:
        faults = rebuild(path, args.scores, args.check)
        print(f"{path.parent.name}/{path.stem}:", "; ".join(faults) or "ok", flush=True)
        failed |= bool(faults)
    if failed:
        raise SystemExit("Some instances do not match. Run again without --check to rewrite them.")


if __name__ == "__main__":
    main()
