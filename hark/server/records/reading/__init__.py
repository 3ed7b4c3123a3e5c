"""Find and list records, and present them as JSON or Markdown lines."""
