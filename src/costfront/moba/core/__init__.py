"""What every MOBA problem shares: sorted scores, rules, forms, the search and the indicators."""
