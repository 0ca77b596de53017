"""The neighbour graph, its Laplacian L, and the matrix XᵀLX of the graph term."""
