"""The kd-tree and the ball tree.

Either is built in three steps: a Partition halves the points again and again, a NodeLayout groups the parts
into wide nodes, and a Tree encloses each part in a box or a ball. A TreeSearch then walks the tree for one
query at a time, or hands a kd-tree's queries to a PacketSearch, which walks it for several at once.
"""
