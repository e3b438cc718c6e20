"""Commands about other devices: pairing, syncing, relays and teams."""
