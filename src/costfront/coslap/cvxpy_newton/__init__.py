"""`costfront.newton`, a solve method for any cvxpy problem. It knows no `CosLapLRProblem`."""
