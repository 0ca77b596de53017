"""One module for each file format. `shared` holds what does not depend on the format."""
