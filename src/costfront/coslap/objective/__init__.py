"""The function that CosLapLR minimises, its derivatives and its certificate of optimality."""
