"""Commands about this installation: starting it, looking at it and removing it."""
