"""Libraries as people have them, staged from the real movement of owners whose positions are known.

Words, devices and what is hidden are drawn at random. Day trips and journeys are the owners' own,
so they come at their true rates. Day trips are added only to a table that lacks them.
"""
