"""CosLapLR: cost-sensitive, graph-regularised logistic regression.

A user holds a problem (`problem`, `base`) and gets a `solution`. In between, `inputs` checks what
they passed, `graph` and `objective` make a function of it, and one of the `solvers` proposes a
point, which the problem scores. `posing` hands the problem to cvxpy or to a file. `classwise` and
`grid` build on all that, and `cvxpy_newton` is a solve method for any cvxpy problem.
"""
