"""Find and list records, and present them as JSON or Markdown lines.

It may use the modules at the top of `records`, and none of its other packages.
"""
