"""What `problem.solve` runs. Each solver only proposes a point, and the problem scores it.

`program` is the problem in numbers, which every solver by name works on. A solver has a module or a
folder here, and an `entry` in `solve.TABLE` that says what it can take.
"""
