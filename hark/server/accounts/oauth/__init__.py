"""What allauth's OAuth provider lacks: rules for clients, grants, and safe refresh."""
