"""What each agent is told: choosing the entries, and composing the files and the hook's answer."""
