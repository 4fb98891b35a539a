"""Lists and reads the folders and zips that tests and submissions come in."""
