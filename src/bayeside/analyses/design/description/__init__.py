"""Trial designs, their monitoring and their simulation, in words and tables."""
