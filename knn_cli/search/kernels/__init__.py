"""What every index is made of: distances, the best-k list and copies."""
