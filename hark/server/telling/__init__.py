"""Choose and word what an agent is told.

- A brief: `brief` asks `parts` for their items, which they read through `loader`, and `budget`
  keeps those that fit.
- Unasked: `items` words what `common.selection` chooses from. `feed` sends them to the hooks, and
  `news` adds them to a tool's result.
- A tool's own result: `entries`.
"""
