"""The Django project. `docs/architecture.md` shows its layers."""
