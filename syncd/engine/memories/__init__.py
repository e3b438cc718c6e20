"""Memories: who may write what, each one's status, proposals, upkeep and the search index."""
