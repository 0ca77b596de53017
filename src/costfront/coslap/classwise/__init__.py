"""Problems that treat the two classes' losses separately: the trade-off and the capped problem."""
