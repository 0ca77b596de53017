"""The solver "newton": Newton's method with a line search, for every form of the problem.

`iteration.py` has the loop, and is the file to read first. It takes its steps from
`smooth_steps.py` or, where there is an L1 term or bounds, from `proximal_steps.py`. Both solve
systems in the Hessian by `linear_systems.py`, and shorten a step by `line_search.py`.
`row_space.py` takes the first steps, and often all of them, on a ridge problem with far more
columns than rows. `single_precision.py` speeds up the Hessian products of large smooth problems.

Throughout, f is the objective: a weighted logistic loss over the n rows of the data X, plus a ridge
term λ_H βᵀβ, and optionally a graph term λ_G βᵀGβ, an L1 term and bounds. It is never negative. Its
variables w are the d coefficients β, followed by the intercept if there is one. A row's *score* is
its linear prediction, and its *margin* is the score times its label, which is -1 or 1.

The *error* is a cheap estimate of the gap f(w) - min f, and the *goal* is the error at which to
stop. A step's *decrement* is the fall of f that its slope predicts. A *factor* is a Cholesky factor
of the Hessian. Costs are compared in *products* of the Hessian with a vector, each of which is one
*pass* over the rows. `f.meter` counts the passes, so that studies can compare solvers by them.
"""
