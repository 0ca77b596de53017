"""What every MOBA problem shares: sorted scores, rules, forms and the paper's NSGA-II."""
