"""Tell people that something awaits review: the daily digest and the webhook.

It may use `records` and the layers below it.
"""
