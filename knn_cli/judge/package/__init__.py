"""Packs tests as problems for real judges, which need nothing of knn to run them."""
