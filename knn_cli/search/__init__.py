"""Nearest-neighbour search over bare points. It knows nothing of text or labels.

Imports point leftwards:  registry < options < index < kernels < tree | brute < lsh < cost_estimate <
planner < exact < batches < searcher < ties.
"""
