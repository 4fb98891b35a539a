"""A small process that starts each judged command, confines it, watches its limits and cleans up after it.

It is a process of its own for two reasons. A child inherits its parent's peak memory, so the parent must be
small. And it can still clean up when the judge is killed. To stay small it is imported without the rest of
knn, which is why its imports are relative. It is the only part of knn that needs Linux.
"""
