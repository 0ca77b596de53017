"""All that knows pymoo and no model: the base problem, forms, budgets, searches and indicators."""
