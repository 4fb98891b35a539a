"""The parts that every index is built from: distances, the TopK list, and the table of duplicates."""
