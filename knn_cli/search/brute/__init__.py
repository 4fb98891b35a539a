"""Brute force: every query is compared with every point.

PlainScan measures every pair. BruteIndex runs a Sweep, in which a Screen first rules out most pairs by cheap
arithmetic, in float32 or in bytes; screen_choice.py picks the screen.
"""
