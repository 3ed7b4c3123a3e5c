"""One adapter for each harness: `parse` its payload into an `Event`, and `render` a `Reply`."""
