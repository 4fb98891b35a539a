"""How well each k predicts rows that it has not seen."""
