"""Each kind of file becomes a frame of cells, with a note of where they came from."""
