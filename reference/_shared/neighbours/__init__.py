"""Exact searches among rows, under nearest neighbours, DBSCAN and k-means.

tasks     what is done with a row that lies within a query's reach
tree      boxes that rule most rows out, in few dimensions
estimate  bounds on distances from products in float32, whose inner loops are in `lanes`
blocks    rules rows out by those bounds, in many dimensions
search    picks the tree or the blocks, and shares the queries among threads

Both only rule rows out. Every distance that counts is measured by `tasks.gap`, from differences.
"""
