"""The survey profile: paper look-ups, checks of code and authority, four lenses, and the tables made from them."""
