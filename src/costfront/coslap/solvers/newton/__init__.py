"""The solver "newton": Newton's method with a line search, for every form of the problem.

`iteration.py` has the loop, and is the file to read first. It takes its steps from
`smooth_steps.py` or, where there is an L1 term or bounds, from `proximal_steps.py`. Both solve
systems in the Hessian by `linear_systems.py`, and shorten a step by `line_search.py`.
`row_space.py` takes the first steps, and often all, on a smooth problem with wide rows.

Throughout, f is the objective and w its variables, and f is never negative. The *error* is a cheap
estimate of the gap f(w) - min f. A step's *decrement* is the fall of f that its slope predicts. The
cost of other work is counted in *products* of the Hessian with a vector, each a pass over the rows.
"""
