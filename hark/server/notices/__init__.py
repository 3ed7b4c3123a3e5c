"""Tell people that something awaits review: the daily digest and the webhook."""
