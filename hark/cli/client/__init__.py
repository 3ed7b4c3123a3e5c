"""The commands that speak HTTP to a server, and load no Django."""
