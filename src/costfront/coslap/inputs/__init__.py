"""What users pass, converted and checked once. All that is further in trusts the result."""
