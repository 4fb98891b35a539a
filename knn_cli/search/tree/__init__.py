"""The kd-tree and the ball tree."""
