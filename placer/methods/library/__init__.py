"""The second pass of `best`: what the same camera's other photos say."""
