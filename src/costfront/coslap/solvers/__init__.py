"""What `problem.solve` runs. Each solver only proposes a point; the problem scores it.

A solver has a module here, which makes its `interface.Entry`, and a line in `solve.TABLE`.
"""
