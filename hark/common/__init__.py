"""What the client and the server both use. It imports neither, and no Django.

Hooks load parts of it around every edit, so slow imports are made inside functions.
"""
