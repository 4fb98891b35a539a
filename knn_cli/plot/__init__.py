"""Draws problems, trees and scores. It is the only package that imports matplotlib, which is optional."""
