"""Runs a study: every method (a solver or an algorithm) on every problem with every seed.

One such combination is a *run*. `compare_solvers` and `compare_algorithms` check their arguments
with `inputs.py`, and then call `run_study` in `runs.py`, which is the file to read first.

1. In the user's process, runs that finished earlier are read from disk (`cache.py`). They are
   looked up by hashes of the problem, the method and the installed software (`fingerprint.py`).
2. The other runs go to joblib's *workers*, with their problem and method (`pickling.py`). With one
   job, the worker is the user's process itself.
3. If there is a time limit, the worker passes the run on to an *isolated process*, which can be
   killed (`isolation.py`). Any subprocesses that the run starts end with it (`child_processes.py`).
4. The study's *protocol*, from `studies/solvers/` or `studies/algorithms/`, calls the method, times
   it (`clock.py`) and scores it. The result is rows of the study's table, also if the run fails.
5. The worker caches the rows, unless the method raised or crashed. `run_study` labels all rows.

`user_code.py` finds the user's own modules. They can be edited between studies, so the cache, the
pickles and the workers must each take care not to use an old version.
"""
