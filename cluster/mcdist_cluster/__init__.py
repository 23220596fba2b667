"""Runs mcdist's jobs on Ray. Importing this does not import Ray."""

from mcdist_cluster.executors import AutoExecutor, RayExecutor

__all__ = ["AutoExecutor", "RayExecutor"]
