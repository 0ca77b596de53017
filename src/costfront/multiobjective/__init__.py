"""The pymoo code common to all models: base problem, forms, budgets, searches and indicators."""
