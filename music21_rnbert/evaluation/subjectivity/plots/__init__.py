"""The figures of the paper. They draw the tables that they are given, and compute nothing."""
