"""Each class's loss apart: the trade-off problem and the capped problem."""
