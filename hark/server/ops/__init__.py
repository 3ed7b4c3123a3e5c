"""Running an installation: serving, migrating, backup, restore, verify and the demo."""
