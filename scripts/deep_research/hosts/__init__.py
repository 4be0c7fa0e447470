"""Putting the skill and its libraries where the hosts find them."""
