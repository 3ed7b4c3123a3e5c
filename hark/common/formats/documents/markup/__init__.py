"""Read Markdown, reStructuredText and AsciiDoc, whatever the document is about."""
