"""Errors, limits, names and default locations, for the server and its clients alike.

It may use nothing else of Hark's, and no Django.
"""
