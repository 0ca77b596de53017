"""From a method to a paper's results: `benchmark` runs the study, and `report` writes it up."""
