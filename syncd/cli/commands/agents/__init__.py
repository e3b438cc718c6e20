"""Commands about agents, and the repositories and folders that they work in."""
