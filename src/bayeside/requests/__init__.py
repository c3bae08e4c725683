"""What every analysis takes in: the base request, the shared fields, and the workspace."""
